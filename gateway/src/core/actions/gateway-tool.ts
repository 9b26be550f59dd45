import type {
  AgentConfig,
  Config,
  ToolDefinition,
  ToolEffect,
  ToolInput,
  ToolResult,
} from '@turnkeep/contracts'
import type { ActionRow, TurnRow } from '@turnkeep/db'
import { z } from 'zod'
import { Refusal } from '../../access/refusal.ts'
import type { Meaning } from '../../features/search/embeddings.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

export interface GatewayToolCall {
  conversation: LockedConversation
  turn: TurnRow
  action: ActionRow
  agent: AgentConfig
  config: Config
  /** Of the argument that `embeds` names, if there is a model and it answered. */
  meaning: Meaning | undefined
}

interface Offering {
  /** It needs a person or a later turn, which a child has neither of. */
  notInChildren?: boolean | undefined
  /** More for its description, from the agent's config. */
  describeFor?: ((agent: AgentConfig) => string) | undefined
}

/** A tool that works on Turnkeep's own tables, inside the fenced transaction that records its result. */
export interface GatewayTool extends Offering {
  definition: ToolDefinition
  /** An argument to embed before the transaction, which may await no model. */
  embeds: string | undefined
  /** `waiting` after it has made its action wait. */
  run(input: ToolInput, call: GatewayToolCall): Promise<ToolResult | 'waiting'>
}

export function defineGatewayTool<Input extends z.ZodObject>(
  tool: Offering & {
    name: string
    description: string
    input: Input
    effect: ToolEffect
    implied?: boolean
    concurrent?: boolean
    embeds?: keyof Input['shape'] & string
    run(input: z.output<Input>, call: GatewayToolCall): Promise<ToolResult | 'waiting'>
  },
): GatewayTool {
  const { input, run, embeds, notInChildren, describeFor, ...definition } = tool
  return {
    embeds,
    notInChildren,
    describeFor,
    definition: { ...definition, input: z.toJSONSchema(input, { io: 'input' }) },
    async run(given, call) {
      const parsed = input.safeParse(given)
      return parsed.success ? run(parsed.data, call) : { isError: true, text: z.prettifyError(parsed.error) }
    },
  }
}

/** Gives the model a refusal as its result. The transaction goes on, so `work` must refuse before it writes. */
export async function refusalAsResult(work: () => Promise<string>): Promise<ToolResult> {
  try {
    return { text: await work() }
  } catch (error) {
    if (error instanceof Refusal) return { isError: true, text: error.detail }
    throw error
  }
}
