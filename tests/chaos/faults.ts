import { setTimeout as sleep } from 'node:timers/promises'
import type { ChaosNode } from './nodes.ts'
import type { Random } from './random.ts'
import { beginReload, type WriteConfig } from './reloads.ts'
import type { Run } from './run.ts'
import { beginLateWrite } from './takeover.ts'

interface Scene {
  node: ChaosNode
  postgres: { crash(): Promise<unknown>; start(): Promise<unknown> }
  random: Random
}

/** Past the 12 s after which a silent node loses its turns. */
const pastTheLease = (random: Random) => sleep(random.between(14_000, 16_000))
const briefly = (random: Random) => sleep(random.between(200, 3000))

async function freeze({ node, random }: Scene, wait: typeof briefly) {
  node.signal('SIGSTOP')
  await wait(random)
  node.signal('SIGCONT')
}

async function restart({ node, random }: Scene, signal: NodeJS.Signals) {
  await node.end(signal)
  await briefly(random)
  await node.start()
}

/** Each resolves once it has been undone. */
const simpleFaults = {
  kill: (scene: Scene) => restart(scene, 'SIGKILL'),
  freeze: (scene: Scene) => freeze(scene, pastTheLease),
  cut: async ({ node }: Scene) => node.link.cut(),
  async 'black hole'({ node, random }: Scene) {
    const end = node.link.blackHole()
    await random.pick([briefly, pastTheLease])(random)
    end(random.chance(0.5))
  },
  stutter: (scene: Scene) => freeze(scene, briefly),
  terminate: (scene: Scene) => restart(scene, 'SIGTERM'),
  async 'database crash'({ postgres, random }: Scene) {
    await postgres.crash()
    await briefly(random)
    await postgres.start()
  },
}

export type Fault = keyof typeof simpleFaults | 'reload' | 'late write'
export const faultNames = ['late write', 'reload', ...Object.keys(simpleFaults)] as Fault[]

const weights: Partial<Record<Fault, number>> = { kill: 4, 'database crash': 1, reload: 1, 'late write': 1 }

/** Every kind comes once before any is drawn, so that a short run meets them all. */
export function planFaults(count: number, random: Random, kinds = faultNames): Fault[] {
  const weighted = kinds.flatMap((kind) => Array(weights[kind] ?? 2).fill(kind))
  return Array.from({ length: count }, (_, index) => kinds[index] ?? random.pick(weighted))
}

/** Faults overlap, but each node, the database and the config suffer one at a time. */
export function createInjector(run: Run, postgres: Scene['postgres'], writeConfig: WriteConfig) {
  const busy = new Map<object, Promise<void>>()
  const healed = () => Promise.all(busy.values())
  const occupy = (target: object, undone: Promise<void>) =>
    busy.set(
      target,
      undone.catch((error) => void run.seen.surprises.push(String(error.stack))),
    )

  /** Resolves once the fault has begun, with a line for the log. */
  async function inject(fault: Fault, random: Random) {
    if (fault === 'reload') {
      await busy.get(writeConfig)
      occupy(writeConfig, (await beginReload(run, writeConfig)).undone)
      return fault
    }
    if (fault === 'late write') {
      await healed()
      const { node, undone } = await beginLateWrite(run)
      occupy(node, undone)
      return `${fault} ${node.name}`
    }
    const node = random.pick(run.nodes)
    const target = fault === 'database crash' ? postgres : node
    await busy.get(target)
    occupy(target, simpleFaults[fault]({ node, postgres, random }))
    return target === node ? `${fault} ${node.name}` : fault
  }
  return { inject, healed }
}
