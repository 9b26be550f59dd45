/** Reads again whatever is on screen when the server says that it has changed. */
import type { Query } from '@tanstack/react-query'
import type { OperationName, Topic } from '@turnkeep/contracts'
import { useEffect } from 'react'
import { cache, noticeSignOut } from './cache.ts'
import { client } from './client.ts'
import { reportConnection } from './connection.ts'
import { useVisible } from './visibility.ts'

type GroupOf<Name> = Name extends `${infer Group}.${string}` ? Group : never

/** The groups of operations that a topic outdates, besides the one of its own name. */
const ALSO: Partial<Record<Topic, GroupOf<OperationName>[]>> = {
  conversations: ['turns', 'calls', 'state', 'artifacts'],
  actions: ['approvals'],
  connections: ['connectionHolders'],
  work: ['tasks', 'signals'],
}

const PAUSE_MS = 200
const outdated = new Set<Query>()
let isRefreshing = false

/** A read that is under way may predate the change. It is left to end and then repeated, so none starves. */
async function refresh(): Promise<void> {
  if (isRefreshing) return
  isRefreshing = true
  while (outdated.size > 0) {
    const due = new Set([...outdated].filter(({ state }) => state.fetchStatus !== 'fetching'))
    for (const query of due) outdated.delete(query)
    void cache.invalidateQueries({ predicate: (query) => due.has(query) })
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS))
  }
  isRefreshing = false
}

async function listen(signal: AbortSignal): Promise<void> {
  for await (const update of client.changes({ signal })) {
    reportConnection('changes', update.kind !== 'disconnected')
    if (update.kind === 'disconnected') continue
    const groups = update.topics.flatMap((topic) => [topic, ...(ALSO[topic] ?? [])])
    for (const query of cache.getQueryCache().getAll()) {
      const hasChanged = groups.some((group) => String(query.queryKey[0]).startsWith(`${group}.`))
      if (hasChanged || (update.kind === 'connected' && query.state.error)) outdated.add(query)
    }
    void refresh()
  }
}

export function useLive(): void {
  const isVisible = useVisible()
  useEffect(() => {
    if (!isVisible) return undefined
    const stop = new AbortController()
    listen(stop.signal).catch(noticeSignOut)
    return () => stop.abort()
  }, [isVisible])
}
