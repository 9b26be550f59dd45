/** What an operator reads to learn why a turn went as it did. */
import { z } from 'zod'
import { Principal } from '../access.ts'
import { Action, ApprovalStatus } from '../action.ts'
import { ToolCall } from '../model.ts'
import { Turn, TurnStatus, TurnWait } from '../turn.ts'
import { estimatedTokens, ModelCall } from './context.ts'
import { Conversation } from './conversations.ts'
import { Id, listOf, type Operation, paging, staff } from './operation.ts'

const At = z.iso.datetime()
const span = { startedAt: At, endedAt: At.nullable().describe('Null while it lasts.') }

const RequeueReason = z.enum(['crashed', 'released', 'woken', 'paused'])

/** A period on a turn's timeline. */
export const Span = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('queue'),
    ...span,
    reason: RequeueReason.nullable().describe('Why the turn is back in the queue.'),
  }),
  z.object({ kind: z.literal('attempt'), ...span, attempt: z.int() }),
  z.object({ kind: z.literal('wait'), ...span, for: TurnWait }),
  z.object({
    kind: z.literal('model'),
    ...span,
    call: ModelCall,
    responseSeq: z
      .int()
      .nullable()
      .describe('Its `model.response` event. Null for a summary, or without an answer.'),
  }),
  z.object({ kind: z.literal('tool'), ...span, action: Action }),
  z.object({
    kind: z.literal('approval'),
    ...span,
    approvalId: z.uuid(),
    tool: z.string(),
    why: z.string(),
    status: ApprovalStatus,
    by: Principal.nullable(),
    reason: z.string().nullable(),
  }),
  z.object({
    kind: z.literal('connection'),
    ...span,
    source: z.string(),
    isShared: z.boolean(),
    why: z.enum(['missing', 'lapsed', 'scopes']),
    status: z.enum(['pending', 'connected', 'declined', 'expired', 'cancelled']),
  }),
  z.object({
    kind: z.literal('child'),
    ...span,
    agent: z.string(),
    conversationId: z.uuid(),
    turnId: z.uuid(),
    status: z.enum(['running', 'completed', 'failed', 'cancelled', 'timeout']),
  }),
  z.object({ kind: z.literal('diagnostic'), ...span, code: z.string(), detail: z.string() }),
])
export type Span = z.infer<typeof Span>

/** The usage of model calls that have ended. Reservations of calls under way do not count. */
export const Spent = ModelCall.pick({
  inputTokens: true,
  outputTokens: true,
  cacheReadTokens: true,
  cost: true,
}).extend({ calls: z.int(), estimatedTokens })
export type Spent = z.infer<typeof Spent>

const opening = z.string().describe('The start of its first message.')

export const TurnOutline = Turn.omit({ reply: true, output: true, evidence: true }).extend({
  opening,
  spent: Spent,
})
export type TurnOutline = z.infer<typeof TurnOutline>

export const Timeline = z.object({
  turn: Turn,
  messages: z
    .array(
      z.object({
        seq: z.int(),
        sender: Principal,
        text: z.string(),
        dropped: z
          .enum(['replaced', 'deleted', 'unaddressed'])
          .nullable()
          .describe('Why the turn did not take it in, if it was changed while it waited.'),
      }),
    )
    .describe('Its first 20, each cut to 10,000 characters.'),
  spans: z.array(Span).describe('In the order in which they began.'),
  spent: Spent,
  spentForIt: Spent.describe('By the children, tasks and later turns that draw on this turn’s budget.'),
})
export type Timeline = z.infer<typeof Timeline>

/** A message as the model was sent it. */
export const SeenMessage = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), text: z.string() }),
  z.object({ role: z.literal('assistant'), text: z.string(), toolCalls: z.array(ToolCall) }),
  z.object({ role: z.literal('tool'), text: z.string(), callId: z.string(), isError: z.boolean() }),
])
export type SeenMessage = z.infer<typeof SeenMessage>

/** The part of a request that does not come from the transcript. */
export const Frame = z.object({
  instructions: z.string(),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), input: z.record(z.string(), z.unknown()) }),
  ),
})
export type Frame = z.infer<typeof Frame>

export const PromptGap = z.enum([
  'summary',
  'trial',
  'shortened',
  'forgotten',
  'erased',
  'memories',
  'files',
  'reasoning',
  'secrets',
])
export type PromptGap = z.infer<typeof PromptGap>

/** The prompt of one model call, rebuilt from the transcript. */
export const SeenPrompt = Frame.extend({
  call: ModelCall,
  messages: z.array(SeenMessage),
  gaps: z.array(PromptGap).describe('Each way in which this may differ from what was sent.'),
})
export type SeenPrompt = z.infer<typeof SeenPrompt>

/** A conversation in a tree of parents and children. */
export const ConversationInTree = Conversation.extend({
  opening,
  status: TurnStatus.nullable().describe('That of its latest turn.'),
  spent: Spent,
})
export type ConversationInTree = z.infer<typeof ConversationInTree>

export const inspectionOperations = {
  'conversations.outline': {
    summary: 'List a conversation’s turns with what each began with and spent, newest first',
    method: 'GET',
    path: '/conversations/{id}/outline',
    roles: staff,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(TurnOutline),
  },
  'conversations.tree': {
    summary: 'Read the tree of children that a conversation is in, from its top',
    method: 'GET',
    path: '/conversations/{id}/tree',
    roles: staff,
    input: z.strictObject({ id: Id }),
    output: z.object({
      items: z.array(ConversationInTree).describe('The top, and then up to 500 of the newest below it.'),
      more: z.boolean(),
    }),
  },
  'turns.timeline': {
    summary: 'Read where a turn’s time, tokens and cost went',
    method: 'GET',
    path: '/turns/{id}/timeline',
    roles: staff,
    input: z.strictObject({ id: Id }),
    output: Timeline,
  },
  'calls.prompt': {
    summary: 'Rebuild what the model was sent in one call',
    method: 'GET',
    path: '/turns/{id}/calls/{callId}/prompt',
    roles: staff,
    input: z.strictObject({ id: Id, callId: Id }),
    output: SeenPrompt,
  },
} as const satisfies Record<string, Operation>
