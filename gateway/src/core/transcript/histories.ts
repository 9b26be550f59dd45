/** Keeps the histories that this process has read, so that a step reads only what was added since. */
import type { EventData, EventType } from '@turnkeep/contracts'
import type { Sql } from '@turnkeep/db'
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

/** What a turn's next commit will add to the history. It follows the conversation's `lastSeq`, where reading then stops. */
interface DeferredEvents {
  turnId: string
  /** The sequence numbers of stored messages. */
  messages: readonly number[]
  results: readonly EventData<'tool.result'>[]
}

function resultsOf({ turnId, results }: DeferredEvents, position: number): HistoryRow[] {
  const at = new Date().toISOString()
  return results.map((data) => ({ type: 'tool.result', turnId, data, at, seq: position, position, size: 0 }))
}

/** Takes one round trip. Undefined if the cached part no longer matches the database, and the caller must ask again. */
type ReadHistory = (
  db: Sql,
  conversation: ConversationRow,
  types: readonly EventType[],
  reader: ReadingAgent,
  deferred?: DeferredEvents,
) => Promise<History | undefined>

function createReader(): ReadHistory {
  const cache = new LRUCache<string, HistoryRow[]>({
    ttl: KEPT_MS,
    ttlAutopurge: true,
    maxSize: MAX_BYTES,
    sizeCalculation: (events) => events.reduce((total, { size }) => total + size + BYTES_PER_EVENT, 1),
  })

  return async (db, conversation, types, reader, deferred) => {
    const key = `${conversation.id} ${conversation.erasures} ${types}`
    const known = cache.get(key)?.filter(({ position }) => position > conversation.historyAfter) ?? []
    // The last known position is read again, in case the database has been put back to an earlier state.
    const last = known.at(-1)
    const after = last ? last.position - 1 : conversation.historyAfter
    const kept = known.filter(({ position }) => position <= after)
    const [added, unreadable] = await Promise.all([
      readHistory(db, conversation, {
        after,
        types,
        through: deferred && conversation.lastSeq,
        pending: deferred?.messages.length ? deferred.messages : undefined,
      }),
      checkCopies(db, conversation, reader, kept, {
        after,
        checkpointSeq: conversation.checkpointSeq ?? undefined,
      }),
    ])
    if (last && !added.some(({ seq, at }) => seq === last.seq && at === last.at))
      return void cache.delete(key)
    const history = [...kept, ...added, ...(deferred ? resultsOf(deferred, conversation.lastSeq + 1) : [])]
    cache.set(key, deferred ? history.filter(({ position }) => position <= conversation.lastSeq) : history)
    return { history, withheld: idsToWithhold(history, unreadable) }
  }
}

export class Histories extends Context.Service<Histories, { read: ReadHistory }>()('turnkeep/Histories') {
  static readonly layer: Layer.Layer<Histories> = Layer.sync(Histories, () => ({ read: createReader() }))
}
