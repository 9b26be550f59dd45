import { z } from 'zod'
import type { ToolDefinition } from './tool.ts'

export const Health = z.object({
  status: z.enum(['ok', 'degraded', 'down', 'unknown']),
  detail: z.string().nullable().describe('What is wrong.'),
  fix: z.string().nullable(),
})
export type Health = z.infer<typeof Health>

export const McpState = z.object({
  status: z.enum(['starting', 'ok', 'down']),
  detail: z.string().nullable().describe('What is wrong. With `ok`, what is left for the server to check.'),
  tools: z.int(),
})
export type McpState = z.infer<typeof McpState>

export type ToolSummary = Pick<
  ToolDefinition,
  'name' | 'description' | 'effect' | 'implied' | 'outbound' | 'unchecked'
>

export interface RuntimeReport {
  slots: number
  /** The database's schema is newer than this node's code, so the node claims no turns. */
  isOutdated: boolean
  /** By agent: what the node's sources offer it. */
  tools: Record<string, ToolSummary[]>
  /** The tools that cannot run now, each with the reason. */
  unusable: Record<string, string>
  /** By agent: what is wrong with its skills. An older node's report lacks this. */
  skillProblems?: Record<string, string[]>
  /** `agents` are the agents whose rules could grant one of the server's tools. */
  mcpServers: (McpState & { name: string; agents: string[] })[]
  /** The OpenAPI documents, with `agents` as above. An older node's report lacks this. */
  openapi?: (Pick<Health, 'status' | 'detail'> & { name: string; agents: string[] })[]
  /** Each model's health, by `provider/model`. Present only for some seconds after a gateway has asked for it. */
  models?: Record<string, Health> | undefined
}

/** What only a node knows about itself. The node stores this in its database row, for the gateways to show. */
export interface NodeReport {
  version: string
  host: string
  /** A hash of each section of the node's config. */
  config: string
  /** Present if the node runs turns. */
  runtime?: RuntimeReport
}
