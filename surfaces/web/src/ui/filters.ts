import { useSearchParams } from 'react-router'

export interface Filters {
  get: (name: string) => string | undefined
  /** An empty value takes the filter away. */
  set: (name: string, value: string) => void
  clear: () => void
  any: boolean
}

/** A page's filters, kept in its URL without filling the browser's history. */
export function useFilters(): Filters {
  const [params, setParams] = useSearchParams()
  return {
    get: (name) => params.get(name) || undefined,
    set(name, value) {
      // The router's own params lag behind a change that has not rendered yet.
      const next = new URLSearchParams(location.search)
      if (value) next.set(name, value)
      else next.delete(name)
      setParams(next, { replace: true })
    },
    clear: () => setParams({}, { replace: true }),
    any: params.size > 0,
  }
}
