import type { AgentConfig, ToolDefinition, ToolEffect, ToolInput, ToolResult } from '@turnkeep/contracts'
import type { ActionRow, TurnRow } from '@turnkeep/db'
import { z } from 'zod'
import type { LockedConversation } from '../conversations/locked.ts'

export interface StoredCall {
  conversation: LockedConversation
  turn: TurnRow
  action: ActionRow
  agent: AgentConfig
}

/** A tool that works on Turnkeep's own tables, inside the fenced transaction that records its result. */
export interface StoredTool {
  definition: ToolDefinition
  /** `waiting` after it has made its action wait. */
  run(input: ToolInput, call: StoredCall): Promise<ToolResult | 'waiting'>
}

export function defineStoredTool<Input extends z.ZodObject>(tool: {
  name: string
  description: string
  input: Input
  effect: ToolEffect
  implied?: boolean
  run(input: z.output<Input>, call: StoredCall): Promise<ToolResult | 'waiting'>
}): StoredTool {
  const { input, run, ...definition } = tool
  return {
    definition: { ...definition, input: z.toJSONSchema(input, { io: 'input' }) },
    async run(given, call) {
      const parsed = input.safeParse(given)
      return parsed.success ? run(parsed.data, call) : { isError: true, text: z.prettifyError(parsed.error) }
    },
  }
}
