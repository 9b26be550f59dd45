import {
  keepPreviousData,
  skipToken,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query'
import type { List, OperationName, Output, Params } from '@turnkeep/contracts'
import { toastError } from '../ui/toast.tsx'
import { cache } from './cache.ts'
import { call } from './client.ts'

export interface ReadOptions {
  /** Reads again at this interval, for what the live feed does not tell of. */
  everyMs?: number
  /** Shows the last answer while one for other params loads, as a search box wants. */
  keepPrevious?: boolean
  /** Reads it each time it comes on screen, and not again while it is there: for what is past, or dear to read. */
  once?: boolean
}

const optionsOf = ({ everyMs, keepPrevious, once }: ReadOptions) => ({
  refetchInterval: everyMs,
  ...(keepPrevious && { placeholderData: keepPreviousData }),
  ...(once && ({ staleTime: 'static', gcTime: 0 } as const)),
})

/** Reads an operation and keeps it current. With null for params, it reads nothing. */
export function useRead<N extends OperationName>(
  name: N,
  params: Params<N> | null,
  options: ReadOptions = {},
): UseQueryResult<Output<N>> {
  return useQuery<Output<N>>({
    queryKey: [name, params],
    queryFn: params === null ? skipToken : ({ signal }) => call(name, params, { signal }),
    ...optionsOf(options),
  })
}

type ListName = { [N in OperationName]: Output<N> extends List<unknown> ? N : never }[OperationName]
export type ItemOf<N extends OperationName> = Output<N> extends List<infer Item> ? Item : never

/** A list that `<More>` extends by its cursor. `data` is the items of all pages so far. */
export function useList<N extends ListName>(
  name: N,
  params: Params<N> | null,
  options: ReadOptions = {},
): UseInfiniteQueryResult<ItemOf<N>[]> {
  return useInfiniteQuery<List<ItemOf<N>>, Error, ItemOf<N>[], unknown[], string | undefined>({
    queryKey: [name, params, 'pages'],
    initialPageParam: undefined,
    queryFn:
      params === null
        ? skipToken
        : // `ListName` admits only operations that answer with a list.
          ({ signal, pageParam: cursor }) =>
            call(name, { ...params, cursor }, { signal }) as Promise<List<ItemOf<N>>>,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap((page) => page.items),
    ...optionsOf(options),
  })
}

export interface WriteOptions<N extends OperationName> {
  onSuccess?: (output: Output<N>, params: Params<N>) => void
  /** The caller shows `error` itself, as a form does. Otherwise it is a toast. */
  inlineError?: boolean
}

/** Calls an operation that changes something. It stays pending until what is on screen is read again. */
export function useWrite<N extends OperationName>(
  name: N,
  { onSuccess, inlineError }: WriteOptions<N> = {},
): UseMutationResult<Output<N>, Error, Params<N>> {
  return useMutation({
    mutationFn: (params: Params<N>) => call(name, params),
    onSuccess,
    onError: (error) => {
      if (!inlineError) toastError(error)
      void cache.invalidateQueries()
    },
    onSettled: (_output, error) => (error ? undefined : cache.invalidateQueries()),
  })
}
