import { setTimeout as sleep } from 'node:timers/promises'
import type { ChaosNode } from './nodes.ts'
import type { Random } from './random.ts'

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
export const faults = {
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

export type Fault = keyof typeof faults

/** Every kind comes once before any is drawn, so that a short run meets them all. */
export function planFaults(count: number, random: Random, kinds = Object.keys(faults) as Fault[]): Fault[] {
  const weighted = kinds.flatMap((kind) =>
    Array(kind === 'kill' ? 4 : kind === 'database crash' ? 1 : 2).fill(kind),
  )
  return Array.from({ length: count }, (_, index) => kinds[index] ?? random.pick(weighted))
}

/** Faults overlap, but each node and the database suffer one at a time. */
export function createInjector(nodes: ChaosNode[], postgres: Scene['postgres']) {
  const busy = new Map<object, Promise<void>>()
  return {
    async inject(fault: Fault, random: Random) {
      const node = random.pick(nodes)
      const target = fault === 'database crash' ? postgres : node
      await busy.get(target)
      busy.set(target, faults[fault]({ node, postgres, random }))
      return target === node ? `${fault} ${node.name}` : fault
    },
    healed: () => Promise.all(busy.values()),
  }
}
