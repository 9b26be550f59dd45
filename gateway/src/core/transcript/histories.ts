/** Keeps the histories that this process has read, so that a step reads only what was added since. */
import type { EventType } from '@turnkeep/contracts'
import type { Reader } from '@turnkeep/db'
import { type ConversationRow, type HistoryRow, readHistory } from '@turnkeep/db'
import { Context, Layer } from 'effect'
import { LRUCache } from 'lru-cache'
import { checkCopies, idsToWithhold, type ReadingAgent } from './copies.ts'

/** Measured as JSON. Parsed and turned into prompt text, a history takes several times as much. */
const MAX_BYTES = 16_000_000
const BYTES_PER_EVENT = 200
/** An idle conversation's history is dropped after this long. Reading it again costs no extra round trip. */
const KEPT_MS = 120_000

export interface History {
  history: readonly HistoryRow[]
  withheld: string[]
}

/** Takes one round trip. Undefined if the cached part no longer matches the database, and the caller must ask again. */
type ReadHistory = (
  db: Reader,
  conversation: ConversationRow,
  types: readonly EventType[],
  reader: ReadingAgent,
) => Promise<History | undefined>

function createReader(): ReadHistory {
  const cache = new LRUCache<string, HistoryRow[]>({
    ttl: KEPT_MS,
    ttlAutopurge: true,
    maxSize: MAX_BYTES,
    sizeCalculation: (events) => events.reduce((total, { size }) => total + size + BYTES_PER_EVENT, 1),
  })

  return async (db, conversation, types, reader) => {
    const key = `${conversation.id} ${conversation.erasures} ${types}`
    const known = cache.get(key)?.filter(({ position }) => position > conversation.historyAfter) ?? []
    // The last known position is read again, in case the database has been put back to an earlier state.
    const last = known.at(-1)
    const after = last ? last.position - 1 : conversation.historyAfter
    const kept = known.filter(({ position }) => position <= after)
    const [added, unreadable] = await Promise.all([
      readHistory(db, conversation, { after, types }),
      checkCopies(db, conversation, reader, kept, {
        after,
        checkpointSeq: conversation.checkpointSeq ?? undefined,
      }),
    ])
    if (last && !added.some(({ seq, at }) => seq === last.seq && at === last.at))
      return void cache.delete(key)
    const history = [...kept, ...added]
    cache.set(key, history)
    return { history, withheld: idsToWithhold(history, unreadable) }
  }
}

export class Histories extends Context.Service<Histories, { read: ReadHistory }>()('turnkeep/Histories') {
  static readonly layer: Layer.Layer<Histories> = Layer.sync(Histories, () => ({ read: createReader() }))
}
