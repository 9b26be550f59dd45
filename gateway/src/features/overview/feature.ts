import type { BudgetUse, DailyBudget, StatsRange } from '@turnkeep/contracts'
import { type Buckets, listNodes, readStats, type Sql, sumCalls } from '@turnkeep/db'
import { Effect } from 'effect'
import { agentsOf, chooseAgent, hasServerToken } from '../../access/caller.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, readAtOneMoment } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig } from '../../core/node/node.ts'

const RANGES: Record<StatsRange, Omit<Buckets, 'utcOffset'>> = {
  '24h': { count: 24, hours: 1 },
  '7d': { count: 28, hours: 6 },
  '30d': { count: 30, hours: 24 },
}

async function spentToday(
  db: Sql,
  workspace: string,
  agent: string | null,
  caps: DailyBudget = {},
): Promise<BudgetUse> {
  const spent = await sumCalls(db, workspace, { scope: agent ? `agent:${agent}` : 'workspace' })
  const { tokensPerDay = null, costPerDay = null } = caps
  return { workspace, agent, ...spent, tokensPerDay, costPerDay }
}

const overviewHandlers: Handlers<'stats.get' | 'budgets.list' | 'nodes.list' | 'mcpServers.list'> = {
  'stats.get': Effect.fnUntraced(function* (caller, { range, utcOffset, agent, workspace }) {
    if (agent !== undefined)
      yield* chooseAgent(agentsOf(caller, (yield* ActiveConfig).config, workspace), agent)
    const visibility = visibleTo(
      agent === undefined ? caller : { ...caller, agents: [agent] },
      'agentData',
      workspace,
    )
    return yield* readAtOneMoment((db) => readStats(db, visibility, { ...RANGES[range], utcOffset }))
  }),

  'budgets.list': Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* ActiveConfig
    const agents = agentsOf(caller, config, input.workspace)
    return yield* readAtOneMoment(async (db) => {
      const sums: Promise<BudgetUse>[] = []
      for (const workspace of new Set(agents.map((agent) => agent.workspace))) {
        // A token that is limited to some agents gets no total, which would reveal what the other agents spent.
        if (caller.agents === null)
          sums.push(spentToday(db, workspace, null, config.workspaces[workspace]?.budget))
        for (const { name, budget } of agents.filter((agent) => agent.workspace === workspace))
          sums.push(spentToday(db, workspace, name, budget))
      }
      return { items: await Promise.all(sums), next: null }
    })
  }),

  'nodes.list': Effect.fnUntraced(function* (caller, input) {
    const nodes = yield* query((db) => listNodes(db, visibleTo(caller, 'agentData', input.workspace)))
    const items = nodes.map(({ report, isSilent, startedAt, heartbeatAt, ...node }) => ({
      ...node,
      status: isSilent ? ('silent' as const) : ('ok' as const),
      version: report?.version ?? null,
      host: report?.host ?? null,
      config: (hasServerToken(caller) && report?.config) || null,
      slots: report?.runtime?.slots ?? null,
      startedAt: startedAt.toISOString(),
      heartbeatAt: heartbeatAt.toISOString(),
    }))
    return { items, next: null }
  }),

  /** An MCP server belongs to no workspace, so a token sees the servers that its agents could use. */
  'mcpServers.list': Effect.fnUntraced(function* (caller, input) {
    const visibility = visibleTo(caller, 'agentData', input.workspace)
    const visibleAgents = agentsOf(caller, (yield* ActiveConfig).config, input.workspace).map(
      ({ name }) => name,
    )
    const items = (yield* query((db) => listNodes(db, visibility))).flatMap(({ id: nodeId, report }) =>
      (report?.runtime?.mcpServers ?? [])
        .filter(
          ({ agents }) =>
            visibility.workspaceId === null || agents.some((name) => visibleAgents.includes(name)),
        )
        .map(({ agents: _, ...server }) => ({ ...server, nodeId })),
    )
    return { items: items.sort((a, b) => a.name.localeCompare(b.name)), next: null }
  }),
}

/** Gives operators an overview: statistics of turns, the use of budgets, nodes and MCP servers. */
export const overviewFeature: Feature<keyof typeof overviewHandlers> = {
  handlers: overviewHandlers,
}
