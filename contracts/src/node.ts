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
  detail: z.string().nullable().describe('What is wrong.'),
  tools: z.int(),
})
export type McpState = z.infer<typeof McpState>

export type ToolSummary = Pick<ToolDefinition, 'name' | 'description' | 'effect' | 'implied'>

export interface RuntimeReport {
  slots: number
  /** The schema has passed it, so it claims no turns. */
  isOutdated: boolean
  /** By agent: what the node's sources offer it. */
  tools: Record<string, ToolSummary[]>
  /** Those of them that cannot run now, each with the reason. */
  unusable: Record<string, string>
  /** `agents` are those whose rules could grant one of its tools. */
  mcpServers: (McpState & { name: string; agents: string[] })[]
  /** By `provider/model`. They are there for some seconds after a gateway has asked. */
  models?: Record<string, Health> | undefined
}

/** What only a node knows of itself. It keeps this on its row, for the gateways to show. */
export interface NodeReport {
  version: string
  host: string
  /** A hash of each section. */
  config: string
  /** Of a node that runs turns. */
  runtime?: RuntimeReport
}
