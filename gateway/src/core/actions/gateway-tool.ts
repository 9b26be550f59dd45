/**
 * A gateway tool works on Turnkeep's own tables. It runs inside the fenced transaction that records its result, so
 * its effect happens exactly once. The runtime treats it as any other tool: grants, policy and approval all apply.
 * One that gives the model stored text must add that text's mark with `addMark`.
 */
import type { AgentConfig, Config, ToolDefinition, ToolInput, ToolResult } from '@turnkeep/contracts'
import type { ActionRow, TurnRow } from '@turnkeep/db'
import type { HistoryEvent } from '@turnkeep/runtime'
import { Context, Effect, Layer } from 'effect'
import { z } from 'zod'
import type { DataClass, ResultClasses } from '../../access/data-classes.ts'
import { Refusal } from '../../access/refusal.ts'
import type { LockedConversation } from '../turns/locked-conversation.ts'

export interface GatewayToolCall {
  conversation: LockedConversation
  turn: TurnRow
  action: ActionRow
  agent: AgentConfig
  config: Config
  resultClasses: ResultClasses
}

/** What decides whether a turn is offered a tool. */
export interface ToolOffer {
  turn: TurnRow
  history: readonly HistoryEvent[]
}

interface Offering {
  /** Without it, the tool is offered to every turn whose policy grants it. */
  isOffered?: ((offer: ToolOffer) => boolean) | undefined
  /** More text for its description, from the agent's config. */
  describeFor?: ((agent: AgentConfig) => string) | undefined
  /** The fields of its input that the config makes sensitive. */
  sensitiveFor?: ((config: Config) => string[]) | undefined
  /** For results that fewer roles may read than other results, or that erasing must find. */
  resultClass?: DataClass | undefined
  /** No model can have written its results, so an address in one counts as a link. */
  givesLinks?: boolean | undefined
}

/** `waiting` means that the tool has made its action wait, and something else will end it. */
type GatewayToolResult = Promise<ToolResult | 'waiting'>

export interface GatewayTool extends Offering {
  definition: ToolDefinition
  /**
   * Does what must come before the transaction, and gives the function that runs inside it. That is before admission and
   * may call a model, so it is left out unless `mayGoOn` says that the turn was not stopped.
   */
  prepare(
    input: ToolInput,
    mayGoOn: Effect.Effect<boolean>,
  ): Effect.Effect<(call: GatewayToolCall) => GatewayToolResult>
}

export function defineGatewayTool<Input extends z.ZodObject, Prepared = undefined>(
  tool: Offering &
    Pick<ToolDefinition, 'name' | 'description' | 'effect' | 'implied' | 'concurrent'> & {
      input: Input
      /** For slow work such as a call to an embedding model, since a transaction may await only SQL. */
      prepare?(input: z.output<Input>): Effect.Effect<Prepared>
      run(input: z.output<Input>, call: GatewayToolCall, prepared: Prepared | undefined): GatewayToolResult
    },
): GatewayTool {
  const {
    input,
    prepare,
    run,
    isOffered,
    describeFor,
    sensitiveFor,
    resultClass,
    givesLinks,
    ...definition
  } = tool
  return {
    isOffered,
    describeFor,
    sensitiveFor,
    resultClass,
    givesLinks,
    definition: { ...definition, input: z.toJSONSchema(input, { io: 'input' }) },
    prepare: Effect.fnUntraced(function* (given, mayGoOn) {
      const parsed = input.safeParse(given)
      if (!parsed.success) return async () => ({ isError: true, text: z.prettifyError(parsed.error) })
      const prepared = prepare && (yield* mayGoOn) ? yield* prepare(parsed.data) : undefined
      return (call) => run(parsed.data, call, prepared)
    }),
  }
}

/** For a tool that needs a person or a later turn. A child conversation has neither. */
export const outsideChildren = ({ turn }: ToolOffer): boolean => turn.route.surface !== 'child'

/** Whether part of the history has been replaced by a summary. */
export function hasSummary({ history }: ToolOffer): boolean {
  return history.some(({ type, data }) => type === 'state.checkpoint' && data.summary !== '')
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

/** The tools of all features. */
export class GatewayTools extends Context.Service<
  GatewayTools,
  { all: readonly GatewayTool[]; resultClasses: ResultClasses }
>()('turnkeep/GatewayTools') {
  static layer(all: readonly GatewayTool[]): Layer.Layer<GatewayTools> {
    const classes = all.flatMap(({ definition, resultClass }) =>
      resultClass ? [[definition.name, resultClass] as const] : [],
    )
    return Layer.succeed(GatewayTools, { all, resultClasses: new Map(classes) })
  }
}
