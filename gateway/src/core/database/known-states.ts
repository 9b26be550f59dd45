/**
 * The state in which this node last saw each conversation. A state here is always one that the database gave, and may be
 * outdated at any time: `turns/decide.ts` commits nothing that was decided from an outdated one.
 */
import type { ConversationState, ConversationTarget } from '@turnkeep/db'
import { Context, Effect, Layer } from 'effect'
import { LRUCache } from 'lru-cache'
import { Hints } from '../hints/hints.ts'

const MAX_CONVERSATIONS = 5000
/** Reading a state again costs one round trip. */
const KEPT_MS = 120_000

interface StateCache {
  get(target: ConversationTarget): ConversationState | undefined
  remember(state: ConversationState): void
  forget(id: string): void
  /** Of two changes that are decided from the same state, one would fail. So this node makes its changes to a conversation one after the other. */
  oneAtATime<A>(target: ConversationTarget, change: () => Promise<A>): Promise<A>
}

const createCache = Effect.fnUntraced(function* (nodeId: string) {
  const states = new LRUCache<string, ConversationState>({
    max: MAX_CONVERSATIONS,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  })
  const idsByKey = new LRUCache<string, string>({ max: MAX_CONVERSATIONS })
  const idOf = (target: ConversationTarget): string | undefined =>
    'id' in target ? target.id : idsByKey.get(`${target.workspaceId} ${target.key}`)

  const lastChanges = new Map<string, Promise<unknown>>()

  // This only saves a write that would fail.
  yield* (yield* Hints).listenToAll('appended', ({ key, lastSeq }) => {
    if ((states.peek(key)?.row.lastSeq ?? lastSeq) < lastSeq) states.delete(key)
  })

  return {
    get(target) {
      const state = states.get(idOf(target) ?? '')
      const isTarget =
        state?.row.workspaceId === target.workspaceId && ('id' in target || state.row.key === target.key)
      return isTarget ? state : undefined
    },
    remember(state) {
      const { row, open } = state
      idsByKey.set(`${row.workspaceId} ${row.key}`, row.id)
      // If another node is to run the first turn, the state is about to change.
      if (open[0] && open[0].nodeId !== nodeId) states.delete(row.id)
      else states.set(row.id, state)
    },
    forget: (id) => void states.delete(id),
    oneAtATime(target, change) {
      const id = idOf(target)
      if (id === undefined) return change()
      const changing = lastChanges.get(id)?.then(change) ?? change()
      const leave = (): unknown => lastChanges.get(id) === last && lastChanges.delete(id)
      const last: Promise<unknown> = changing.then(leave, leave)
      lastChanges.set(id, last)
      return changing
    },
  } satisfies StateCache
})

export class KnownStates extends Context.Service<KnownStates, StateCache>()('turnkeep/KnownStates') {
  static layer(nodeId: string): Layer.Layer<KnownStates, never, Hints> {
    return Layer.effect(KnownStates, createCache(nodeId))
  }
}
