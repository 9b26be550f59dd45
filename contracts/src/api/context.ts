import { z } from 'zod'
import { Checkpoint, ContextReport, PinKey, Pins } from '../context.ts'
import { Id, inWorkspace, listOf, type Operation, operators, paging, staff } from './operation.ts'

const usageFields = {
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cost: z.number().nullable().describe('In US dollars. Null for a model with no price.'),
}

/** For a sum of calls. */
export const estimatedTokens: z.ZodNumber = z
  .number()
  .describe('How many of the tokens are Turnkeep’s estimate. With any, the cost is an estimate too.')

export const ModelCall = z.object({
  id: z.uuid(),
  turnId: z.uuid(),
  purpose: z.enum(['step', 'summary', 'trial']),
  model: z.string(),
  status: z
    .enum(['reserved', 'reported', 'estimated'])
    .describe('Whether its figures are set aside for it, the provider’s own, or Turnkeep’s estimate.'),
  ...usageFields,
  report: ContextReport,
  createdAt: z.iso.datetime(),
})
export type ModelCall = z.infer<typeof ModelCall>

export const ConversationState = z.object({
  checkpoint: Checkpoint.pick({ through: true, reason: true, summary: true }).nullable(),
  pins: Pins,
})
export type ConversationState = z.infer<typeof ConversationState>

export const contextOperations = {
  'state.get': {
    summary: 'Read a conversation’s summary and pinned facts',
    method: 'GET',
    path: '/conversations/{id}/state',
    roles: [...staff, 'app'],
    input: z.strictObject({ id: Id }),
    output: ConversationState,
  },
  'state.pin': {
    summary: 'Pin a fact, or take it away with a null value',
    method: 'POST',
    path: '/conversations/{id}/state',
    repeatable: true,
    roles: [...operators, 'app'],
    input: z.strictObject({ id: Id, key: PinKey, value: z.string().min(1).nullable() }),
    output: ConversationState,
  },
  'calls.list': {
    summary: 'List a turn’s model calls with their usage and context reports, newest first',
    method: 'GET',
    path: '/turns/{id}/calls',
    roles: [...staff, 'app'],
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(ModelCall),
  },
  'usage.list': {
    summary: 'Sum the usage of calls that have ended, by day, agent and model',
    method: 'GET',
    path: '/usage',
    roles: staff,
    input: z.strictObject({ days: z.int().min(1).max(92).default(7), ...inWorkspace }),
    output: listOf(
      z.object({
        day: z.iso.date(),
        agent: z.string(),
        model: z.string(),
        calls: z.int(),
        ...usageFields,
        estimatedTokens,
      }),
    ),
  },
} as const satisfies Record<string, Operation>
