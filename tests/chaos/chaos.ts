/** One run: two gateways and three runtimes under load and faults. docs/concepts/guarantees.md has the method. */
import { setMaxListeners } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createDatabase, startPostgres } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'
import { type Breakage, buildWith } from './breakage.ts'
import { check } from './checker.ts'
import { createClients } from './clients.ts'
import { createInjector, type Fault, planFaults } from './faults.ts'
import { type ChaosNode, startChaosNode } from './nodes.ts'
import { noObservations, type Observations } from './observations.ts'
import { randomFor } from './random.ts'
import { startWorld } from './world.ts'

export interface ChaosOptions {
  seed: number
  /** It goes on until both have been reached. */
  messages: number
  faults: number
  /** For the config, the logs and a broken build. */
  folder: string
  only?: Fault[]
  breakage?: Breakage
  /** How long all may take to end, once the last fault is undone. */
  drainMs?: number
  log?(line: string): void
}

const CLIENTS = 24
const ROLES = ['gateway', 'gateway', 'runtime', 'runtime', 'runtime']

async function play(options: ChaosOptions, seen: Observations, { nodes, postgres, chat }) {
  const { seed, messages, only, drainMs = 120_000, log } = options
  const over = new AbortController()
  setMaxListeners(0, over.signal)
  const unlessOver = (error: Error) => void (over.signal.aborted || seen.surprises.push(String(error.stack)))
  const gateways = nodes.filter(({ name }) => name.startsWith('gateway')).map(({ url }) => url)
  const clients = createClients(gateways, chat, seen, over.signal)
  const injector = createInjector(nodes, postgres)
  const plan = planFaults(options.faults, randomFor(seed, 'plan'), only)
  let isSending = true
  let lines = 0

  async function keepTalking() {
    while (isSending) await clients.converse(`line-${++lines}`, randomFor(seed, `line ${lines}`))
  }
  /** A cluster that has stopped answering still gets its faults, so that the run ends. */
  const reach = (sent: number) => until('more is sent', () => seen.kinds.size >= sent, 30_000).catch(() => {})

  clients.approve().catch(unlessOver)
  const talking = Promise.all(Array.from({ length: CLIENTS }, () => keepTalking().catch(unlessOver)))
  try {
    for (const [index, fault] of plan.entries()) {
      await reach(((index + 1) * messages) / (plan.length + 1))
      const what = await injector.inject(fault, randomFor(seed, `fault ${index}`))
      log?.(`${new Date().toISOString()} after ${seen.kinds.size} messages: ${what}`)
    }
    await injector.healed()
    await reach(messages)
    isSending = false

    const endsAt = Date.now() + drainMs
    const areDone = await Promise.race([talking, sleep(drainMs, false, { ref: false })])
    do {
      await sleep(500)
      seen.stuck = await clients.underWay()
      for (const node of nodes) if (!(await node.isReady())) seen.stuck.push(`${node.name} is not ready`)
    } while (seen.stuck.length > 0 && Date.now() < endsAt)
    if (!areDone) seen.stuck.push('a client still waits')
    await clients.reread()
    return plan
  } finally {
    over.abort()
  }
}

export async function runChaos(options: ChaosOptions) {
  const { seed, folder, breakage } = options
  const seen = noObservations()
  const bin = buildWith(breakage, folder)
  const postgres = await startPostgres({ fsync: true })
  const world = await startWorld(seen, randomFor(seed, 'world'))
  const nodes: ChaosNode[] = []
  try {
    writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(world.config))
    const databaseUrl = await createDatabase(postgres.adminUrl)
    const onSurprise = (what: string) => seen.surprises.push(what)
    for (const [index, role] of ROLES.entries())
      nodes.push(await startChaosNode(`${role}-${index + 1}`, role, { bin, folder, databaseUrl, onSurprise }))
    await Promise.all(nodes.map((node) => node.start()))
    const faults = await play(options, seen, { nodes, postgres, chat: world.chat })
    return {
      seen,
      faults,
      violations: check(seen, { isGentle: faults.every((fault) => fault === 'terminate') }),
    }
  } finally {
    await Promise.all(nodes.map((node) => node.close()))
    await Promise.all([world.close(), postgres.remove()])
  }
}
