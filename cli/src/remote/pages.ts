import type { Client } from '@turnkeep/client'
import type { List, TranscriptEvent } from '@turnkeep/contracts'

/** The items of a list, across its pages, up to `most`. */
export async function collect<T>(
  read: (cursor: string | undefined) => Promise<List<T>>,
  most = Number.POSITIVE_INFINITY,
): Promise<T[]> {
  const items: T[] = []
  let cursor: string | undefined
  do {
    const page = await read(cursor)
    items.push(...page.items)
    cursor = page.next ?? undefined
  } while (cursor !== undefined && items.length < most)
  return items.slice(0, most)
}

export function readTranscript(client: Client, id: string, after = 0): Promise<TranscriptEvent[]> {
  return collect((cursor) => client.conversations.events({ id, after: Number(cursor ?? after), limit: 1000 }))
}
