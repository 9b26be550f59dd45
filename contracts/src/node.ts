import { z } from 'zod'
import type { ToolDefinition } from './tool.ts'

export const McpState = z.object({
  status: z.enum(['starting', 'ok', 'down']),
  detail: z.string().nullable().describe('What is wrong.'),
  tools: z.int(),
})
export type McpState = z.infer<typeof McpState>

export type ToolSummary = Pick<ToolDefinition, 'name' | 'description' | 'effect' | 'implied'>

/** What only a node knows of itself. It keeps this on its row, for the gateways to show. */
export interface NodeReport {
  version: string
  /** Of a node that runs turns. */
  runtime?: {
    slots: number
    /** By agent: what the node's sources offer it. */
    tools: Record<string, ToolSummary[]>
    /** `agents` are those whose rules could grant one of its tools. */
    mcpServers: (McpState & { name: string; agents: string[] })[]
  }
}
