/** Keeps the histories that this process has read, so that a step reads only what was added since. */
import type { EventType } from '@turnkeep/contracts'
import { type ConversationRow, type HistoryRow, readHistory, type Sql } from '@turnkeep/db'
import type { HistoryEvent } from '@turnkeep/runtime'
import { Context, Layer } from 'effect'
import { LRUCache } from 'lru-cache'
import { withdrawn } from '../memory/recall.ts'

/** As JSON. In memory it takes about three times that. */
const MOST_BYTES = 16_000_000
const BYTES_PER_EVENT = 200

type Reader = (
  db: Sql,
  conversation: ConversationRow,
  types: readonly EventType[],
) => Promise<{ history: readonly HistoryRow[]; withdrawn: string[] }>

export function recalledIds(history: readonly HistoryEvent[]): string[] {
  const ids: string[] = []
  for (const { type, data } of history) {
    if (type !== 'context.added') continue
    for (const { id } of [...(data.memories ?? []), ...(data.passages ?? [])]) ids.push(id)
  }
  return ids
}

function createReader(): Reader {
  const cache = new LRUCache<string, HistoryRow[]>({
    maxSize: MOST_BYTES,
    sizeCalculation: (events) => events.reduce((total, { size }) => total + size + BYTES_PER_EVENT, 1),
  })

  const read: Reader = async (db, conversation, types) => {
    const key = `${conversation.id} ${conversation.erasures} ${types}`
    const known = cache.get(key)?.filter(({ position }) => position > conversation.historyAfter) ?? []
    // The last known position is read again, in case the database has been put back to an earlier state.
    const last = known.at(-1)
    const after = last ? last.position - 1 : conversation.historyAfter
    const kept = known.filter(({ position }) => position <= after)
    const withdrawnIn = (events: HistoryRow[]): Promise<string[]> =>
      withdrawn(db, conversation.workspaceId, recalledIds(events))
    const [added, withdrawnBefore] = await Promise.all([
      readHistory(db, conversation, { after, types }),
      withdrawnIn(kept),
    ])
    if (last && !added.some(({ seq, at }) => seq === last.seq && at === last.at)) {
      cache.delete(key)
      return read(db, conversation, types)
    }
    const history = [...kept, ...added]
    cache.set(key, history)
    return { history, withdrawn: [...withdrawnBefore, ...(await withdrawnIn(added))] }
  }
  return read
}

export class Histories extends Context.Service<Histories, { read: Reader }>()('turnkeep/Histories') {
  static readonly layer: Layer.Layer<Histories> = Layer.sync(Histories, () => ({ read: createReader() }))
}
