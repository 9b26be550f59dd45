/**
 * The tools that a token gets: one for each of its agents, and two for turns that outlast a call. The caller is usually
 * a model, so no tool decides an approval, makes a link to connect an account, or speaks for another person.
 */
import { randomUUID } from 'node:crypto'
import { type Config, quote } from '@turnkeep/contracts'
import { findConversation } from '@turnkeep/db'
import { Effect } from 'effect'
import { z } from 'zod'
import { agentsOf, type Caller, type NamedAgent } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import { query } from '../../core/database/store.ts'
import { openTurn } from '../../core/feed/turns.ts'
import { acceptMessage } from '../messages/send.ts'
import { cancelTurn } from '../turns/cancel.ts'
import { followTurn, type OnProgress } from './following.ts'
import { CANCEL_TOOL, RESULT_TOOL } from './results.ts'
import { readReport, TurnReport } from './turn-report.ts'

export const INSTRUCTIONS = `Each tool but ${RESULT_TOOL} and ${CANCEL_TOOL} is one of the team’s agents. An agent sees only what you send it. To continue a conversation, pass the conversationId of its last result. Never send a message again because its turn has not ended: call ${RESULT_TOOL}.`

interface CallContext {
  messageId: string | undefined
  onProgress: OnProgress | undefined
}

type ObjectSchema = { type: 'object' }

export interface ServedTool {
  /** As `tools/list` gives it. */
  listing: {
    name: string
    description: string
    inputSchema: ObjectSchema
    outputSchema: ObjectSchema
    annotations: { readOnlyHint: boolean; idempotentHint: boolean }
  }
  call(input: unknown, context: CallContext): Api<TurnReport>
}

/** Clients commonly cancel a request after 60 seconds, and that would cancel its turn. */
const DEFAULT_WAIT_SECONDS = 50
const MAX_WAIT_SECONDS = 600

const wait = z
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(DEFAULT_WAIT_SECONDS)
  .describe('Seconds to wait for the reply. The turn goes on after that.')

const AskInput = z.strictObject({
  message: z.string().min(1).describe('What to say to the agent, or the answer to its question.'),
  conversationId: z
    .uuid()
    .optional()
    .describe('From an earlier result. Without it, a new conversation begins.'),
  wait,
})
const ResultInput = z.strictObject({ turnId: z.uuid(), wait })
const CancelInput = z.strictObject({ turnId: z.uuid() })

function jsonSchemaOf(schema: z.ZodObject, io: 'input' | 'output' = 'input'): ObjectSchema {
  // Some clients know only draft 7, and refuse a schema that names a later one.
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io })
  return { ...rest, type: 'object' }
}

const outputSchema = jsonSchemaOf(TurnReport, 'output')
const inputSchemas = {
  ask: jsonSchemaOf(AskInput),
  result: jsonSchemaOf(ResultInput),
  cancel: jsonSchemaOf(CancelInput),
}

/** A client may let its model call one agent's tool and not another's, so a tool reaches only its own agent. */
const checkAgentOf = Effect.fnUntraced(function* (caller: Caller, conversationId: string, agent: string) {
  const row = yield* query((db) => findConversation(db, visibleTo(caller, 'conversation'), conversationId))
  if (row && row.agent !== agent)
    yield* refuse('invalid_request', `This conversation is with ${quote(row.agent)}. Call that tool instead.`)
})

function agentTool(caller: Caller, { name: agent, description }: NamedAgent): ServedTool {
  return {
    listing: {
      name: agent,
      description: `Send a message to the agent "${agent}", and get its reply. ${description ?? ''}`.trim(),
      inputSchema: inputSchemas.ask,
      outputSchema,
      annotations: { readOnlyHint: false, idempotentHint: false },
    },
    call: Effect.fnUntraced(function* (input, { messageId, onProgress }) {
      const { message: text, conversationId, wait } = yield* checkInput(AskInput, input)
      if (conversationId) yield* checkAgentOf(caller, conversationId, agent)
      const address = conversationId ? { conversationId } : { thread: `mcp-${randomUUID()}` }
      const message = { ...address, agent, text, id: messageId, mode: 'followup' as const }
      const { receipt } = yield* acceptMessage(caller, message, { readsReply: true })
      onProgress?.(`Accepted as turn ${receipt.turnId}.`)
      return yield* followTurn(caller, receipt, { wait, onProgress })
    }),
  }
}

function turnTools(caller: Caller): ServedTool[] {
  const result: ServedTool = {
    listing: {
      name: RESULT_TOOL,
      description: 'Get the reply of a turn that was still running or waiting, or its present state.',
      inputSchema: inputSchemas.result,
      outputSchema,
      annotations: { readOnlyHint: true, idempotentHint: true },
    },
    call: Effect.fnUntraced(function* (input, { onProgress }) {
      const { turnId, wait } = yield* checkInput(ResultInput, input)
      const { id, mergedInto, conversationId, firstSeq: seq } = yield* openTurn(caller, turnId)
      return yield* followTurn(
        caller,
        { turnId: mergedInto ?? id, conversationId, seq },
        { wait, onProgress },
      )
    }),
  }
  const cancel: ServedTool = {
    listing: {
      name: CANCEL_TOOL,
      description: 'Cancel a turn. What it has done stays done, and a turn that has ended stays as it is.',
      inputSchema: inputSchemas.cancel,
      outputSchema,
      annotations: { readOnlyHint: false, idempotentHint: true },
    },
    call: Effect.fnUntraced(function* (input) {
      const { turnId } = yield* checkInput(CancelInput, input)
      yield* cancelTurn(caller, turnId)
      return yield* readReport(caller, turnId)
    }),
  }
  return [result, cancel]
}

export function toolsFor(caller: Caller, config: Config): ServedTool[] {
  const agents = agentsOf(caller, config).filter(({ name }) => name !== RESULT_TOOL && name !== CANCEL_TOOL)
  return [...agents.map((agent) => agentTool(caller, agent)), ...turnTools(caller)]
}
