import { z } from 'zod'
import { McpState } from '../node.ts'
import { estimatedTokens } from './context.ts'
import { inWorkspace, listOf, type Operation, staff } from './operation.ts'

export const StatsRange = z.enum(['24h', '7d', '30d'])
export type StatsRange = z.infer<typeof StatsRange>

const Latency = z
  .number()
  .nullable()
  .describe('From message to reply, of completed turns that ran without a break.')

export const TurnFigures = z.object({
  completed: z.int(),
  failed: z.int(),
  cancelled: z.int(),
  medianMs: Latency,
  p95Ms: Latency,
})
export type TurnFigures = z.infer<typeof TurnFigures>

export const Stats = z.object({
  open: z.object({ queued: z.int(), running: z.int(), waiting: z.int() }).describe('Now.'),
  total: TurnFigures,
  buckets: z.array(TurnFigures.extend({ at: z.iso.datetime() })).describe('Oldest first, without gaps.'),
  failures: z.array(z.object({ code: z.string(), count: z.int() })).describe('Most frequent first.'),
})
export type Stats = z.infer<typeof Stats>

export const BudgetUse = z.object({
  workspace: z.string(),
  agent: z.string().nullable().describe('Null for the whole workspace.'),
  tokens: z.number(),
  estimatedTokens,
  cost: z.number(),
  tokensPerDay: z.number().nullable(),
  costPerDay: z.number().nullable(),
})
export type BudgetUse = z.infer<typeof BudgetUse>

export const NodeHealth = z.object({
  id: z.uuid(),
  role: z.string(),
  status: z.enum(['ok', 'silent']).describe('A silent node is removed within seconds unless it returns.'),
  version: z.string().nullable(),
  host: z.string().nullable(),
  config: z.string().nullable().describe('A hash of each section, for the server’s own token.'),
  running: z.int().describe('Its turns, of the agents that the token reaches.'),
  slots: z.int().nullable(),
  startedAt: z.iso.datetime(),
  heartbeatAt: z.iso.datetime(),
})
export type NodeHealth = z.infer<typeof NodeHealth>

export const McpHealth = McpState.extend({ name: z.string(), nodeId: z.uuid() })
export type McpHealth = z.infer<typeof McpHealth>

export const overviewOperations = {
  'stats.get': {
    summary: 'Count turns by outcome over time, with their latency',
    method: 'GET',
    path: '/stats',
    roles: staff,
    input: z.strictObject({
      range: StatsRange.default('24h').describe('In buckets of an hour, six hours or a day.'),
      utcOffset: z.int().min(-840).max(840).default(0).describe('Of the zone whose days count, in minutes.'),
      agent: z.string().optional(),
      ...inWorkspace,
    }),
    output: Stats,
  },
  'budgets.list': {
    summary: 'List today’s spend of each workspace and agent, with its caps',
    method: 'GET',
    path: '/budgets',
    roles: staff,
    input: z.strictObject(inWorkspace),
    output: listOf(BudgetUse),
  },
  'nodes.list': {
    summary: 'List the nodes with their health',
    method: 'GET',
    path: '/nodes',
    roles: staff,
    input: z.strictObject(inWorkspace),
    output: listOf(NodeHealth),
  },
  'mcpServers.list': {
    summary: 'List each runtime’s MCP servers with their health',
    method: 'GET',
    path: '/mcp-servers',
    roles: staff,
    input: z.strictObject(inWorkspace),
    output: listOf(McpHealth),
  },
} as const satisfies Record<string, Operation>
