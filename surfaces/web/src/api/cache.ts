/** What the pages have read, by `[operation, params]`. */
import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query'
import { TurnkeepError } from '@turnkeep/client'

export const isSignedOut = (error: unknown): boolean =>
  error instanceof TurnkeepError && error.code === 'unauthorized'

/** Reading `me.get` again is what takes a reader whose session has ended to the sign-in page. */
export function noticeSignOut(error: unknown): void {
  if (isSignedOut(error)) void cache.invalidateQueries({ queryKey: ['me.get'] })
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, { queryKey }) => (queryKey[0] === 'me.get' ? undefined : noticeSignOut(error)),
  }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    // The client tries again where that is safe. A server on this machine is there without a network.
    queries: { retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
})
