/** Shows the copies of an executor as one. */
import type { Executor, OfferedTool } from '@turnkeep/contracts'
import type { ExecutorRow } from '@turnkeep/db'

function toExecutor(copies: readonly [ExecutorRow, ...ExecutorRow[]]): Executor {
  const connected = copies.filter(({ isConnected }) => isConnected)
  const lastSeen = copies.reduce((last, copy) => (copy.seenAt > last.seenAt ? copy : last))
  const offers = [...new Set((connected.length > 0 ? connected : [lastSeen]).map(({ tools }) => tools))]
  /** By a tool's name, its JSON in each of the offers that have it. */
  const definitions = new Map<string, string[]>()
  for (const tool of offers.flatMap((offer): OfferedTool[] => JSON.parse(offer)))
    definitions.set(tool.name, [...(definitions.get(tool.name) ?? []), JSON.stringify(tool)])
  const isOnAll = (all: string[]): boolean => all.length === offers.length && new Set(all).size === 1
  return {
    name: lastSeen.name,
    workspace: lastSeen.workspaceId,
    connected: connected.length > 0,
    copies: connected.length,
    tools: [...definitions.keys()],
    differingTools: [...definitions].flatMap(([name, all]) => (isOnAll(all) ? [] : [name])),
    seenAt: lastSeen.seenAt.toISOString(),
  }
}

export function toExecutors(rows: readonly ExecutorRow[]): Executor[] {
  const byExecutor = new Map<string, [ExecutorRow, ...ExecutorRow[]]>()
  for (const row of rows) {
    const key = `${row.workspaceId}/${row.name}`
    const copies = byExecutor.get(key)
    if (copies) copies.push(row)
    else byExecutor.set(key, [row])
  }
  return [...byExecutor.values()].map(toExecutor)
}
