/** One run: two gateways and three runtimes under load and faults. docs/concepts/guarantees.md has the method. */
import { setMaxListeners } from 'node:events'
import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createDatabase, startPostgres } from '../rig/postgres.ts'
import { until } from '../rig/until.ts'
import { type Breakage, buildWith } from './breakage.ts'
import { check } from './checker.ts'
import { createClients } from './clients.ts'
import { configOf } from './config.ts'
import { createInjector, type Fault, planFaults } from './faults.ts'
import { delayCancelsOfSecondWorkspace } from './late-cancels.ts'
import { type ChaosNode, startChaosNode } from './nodes.ts'
import { compose, noObservations, WORKSPACES } from './observations.ts'
import { findWorkUnderWay, keepApproving, readLists } from './operators.ts'
import { randomFor } from './random.ts'
import { startRecurrences } from './recurrences.ts'
import type { WriteConfig } from './reloads.ts'
import { openRun, type Run } from './run.ts'
import { createStops } from './stops.ts'
import { startWorld } from './world.ts'

export interface ChaosOptions {
  seed: number
  /** It goes on until all three have been reached. Faults and stops are spread evenly over the messages. */
  messages: number
  faults: number
  stops: number
  /** For the config, the logs and a broken build. */
  folder: string
  clients?: number
  only?: Fault[]
  breakage?: Breakage
  /** How long all may take to end, once the last fault is undone. */
  drainMs?: number
  log?(line: string): void
}

const ROLES = ['gateway', 'gateway', 'runtime', 'runtime', 'runtime']

async function play(options: ChaosOptions, run: Run, { injector, endRecurrences }) {
  const { seed, messages, only, clients = 24, drainMs = 120_000, log } = options
  const { seen } = run
  const unlessOver = (error: Error) => void (run.signal.aborted || seen.surprises.push(String(error.stack)))
  const [converse, playStop] = [createClients(run), createStops(run)]
  const plan = planFaults(options.faults, randomFor(seed, 'plan'), only)
  let isSending = true
  let lines = 0

  async function keepTalking() {
    while (isSending) await converse(`line-${++lines}`, randomFor(seed, `line ${lines}`))
  }
  /** A cluster that has stopped answering still gets its faults and stops, so that the run ends. */
  const reach = (sent: number) =>
    until('more is sent', () => !isSending || seen.messages.size >= sent, 30_000).catch(() => {})

  async function keepStopping() {
    const playing: Promise<void>[] = []
    for (let index = 1; index <= options.stops; index++) {
      await reach((index * messages) / (options.stops + 1))
      playing.push(playStop().catch(unlessOver))
    }
    await Promise.all(playing)
  }

  for (const workspace of WORKSPACES) keepApproving(run, workspace).catch(unlessOver)
  const talking = Array.from({ length: clients }, () => keepTalking().catch(unlessOver))
  const stopping = keepStopping()
  for (const [index, fault] of plan.entries()) {
    await reach(((index + 1) * messages) / (plan.length + 1))
    const what = await injector.inject(fault, randomFor(seed, `fault ${index}`))
    log?.(`${new Date().toISOString()} after ${seen.messages.size} messages: ${what}`)
  }
  await injector.healed()
  await reach(messages)
  isSending = false

  const endsAt = Date.now() + drainMs
  const ending = Promise.all([...talking, stopping, endRecurrences().catch(unlessOver)])
  const areDone = await Promise.race([ending, sleep(drainMs, false, { ref: false })])
  do {
    await sleep(500)
    seen.stuck = await findWorkUnderWay(run)
  } while (seen.stuck.length > 0 && Date.now() < endsAt)
  if (!areDone) seen.stuck.push('a client still waits')
  for (const read of run.rereads) await read()
  await readLists(run)
  return plan
}

export async function runChaos(options: ChaosOptions) {
  const { seed, folder, breakage } = options
  const seen = noObservations()
  const bin = buildWith(breakage, folder)
  const postgres = await startPostgres({ fsync: true })
  const world = await startWorld(seen, randomFor(seed, 'world'))
  const nodes: ChaosNode[] = []
  const over = new AbortController()
  setMaxListeners(0, over.signal)

  const scheduled = compose(seen, 'chat', 'default')
  /** In one step, so that a node that is starting never reads half of it. */
  const writeConfig: WriteConfig = (edition, more) => {
    const next = join(folder, 'next.yaml')
    writeFileSync(next, JSON.stringify({ ...configOf(world, scheduled.text, edition), ...more }))
    renameSync(next, join(folder, 'turnkeep.yaml'))
  }

  try {
    writeConfig(seen.edition)
    const databaseUrl = await createDatabase(postgres.adminUrl)
    const onSurprise = (what: string) => seen.surprises.push(what)
    for (const [index, role] of ROLES.entries())
      nodes.push(await startChaosNode(`${role}-${index + 1}`, role, { bin, folder, databaseUrl, onSurprise }))
    await Promise.all(nodes.map((node) => node.start()))
    await delayCancelsOfSecondWorkspace(databaseUrl)
    const run = await openRun(nodes, world, seen, over.signal)
    const faults = await play(options, run, {
      injector: createInjector(run, postgres, writeConfig),
      endRecurrences: await startRecurrences(run, scheduled.mark),
    })
    return {
      seen,
      faults,
      violations: check(seen, { isGentle: faults.every((fault) => fault === 'terminate') }),
    }
  } finally {
    over.abort()
    await Promise.all(nodes.map((node) => node.close()))
    await Promise.all([world.close(), postgres.remove()])
  }
}
