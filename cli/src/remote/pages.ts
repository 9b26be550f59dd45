import type { Client } from '@turnkeep/client'
import type { List, TranscriptEvent } from '@turnkeep/contracts'

/** The items of a list, across its pages, up to `limit`. */
export async function collect<T>(
  read: (cursor: string | undefined) => Promise<List<T>>,
  limit = Number.POSITIVE_INFINITY,
): Promise<T[]> {
  const items: T[] = []
  let cursor: string | undefined
  do {
    const page = await read(cursor)
    items.push(...page.items)
    cursor = page.next ?? undefined
  } while (cursor !== undefined && items.length < limit)
  return items.slice(0, limit)
}

/** Says on standard error if `--limit` left some out. */
export async function collectUpTo<T>(
  limit: number,
  read: (cursor: string | undefined) => Promise<List<T>>,
): Promise<T[]> {
  const found = await collect(read, limit + 1)
  if (found.length > limit) console.error('There are more: raise --limit to see them.')
  return found.slice(0, limit)
}

export function readTranscript(client: Client, id: string, after = 0): Promise<TranscriptEvent[]> {
  return collect((cursor) => client.conversations.events({ id, after: Number(cursor ?? after), limit: 1000 }))
}
