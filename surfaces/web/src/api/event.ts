import { skipToken, useQuery } from '@tanstack/react-query'
import type { TranscriptEvent } from '@turnkeep/contracts'
import { client } from './client.ts'

/** One event of a transcript. It never changes, so it is read once. */
export function useEvent(
  id: string | undefined,
  seq: number | null | undefined,
): TranscriptEvent | undefined {
  return useQuery({
    queryKey: ['event', id, seq],
    staleTime: Number.POSITIVE_INFINITY,
    queryFn:
      id && seq
        ? ({ signal }) => client.conversations.events({ id, after: seq - 1, limit: 1 }, { signal })
        : skipToken,
  }).data?.items[0]
}
