import { z } from 'zod'
import { Principal } from './access.ts'
import { WaitKind } from './action.ts'
import { Evidence } from './memory.ts'

export const TurnStatus = z.enum([
  'queued',
  'running',
  'waiting',
  'completed',
  'failed',
  'cancelled',
  'merged',
])
export type TurnStatus = z.infer<typeof TurnStatus>

export function hasEnded(status: TurnStatus): boolean {
  return status !== 'queued' && status !== 'running' && status !== 'waiting'
}

export const TurnErrorCode = z.enum([
  'access_ended',
  'agent_missing',
  'budget_exceeded',
  'compaction_failed',
  'context_overflow',
  'internal',
  'model_empty',
  'model_overrun',
  'model_rate_limited',
  'model_refused',
  'model_rejected',
  'model_timeout',
  'model_unauthorized',
  'model_unavailable',
  'output_invalid',
  'runaway',
  'call_failed',
  'call_stopped',
  'step_limit',
  'turn_crashed',
  'turn_timeout',
])
export type TurnErrorCode = z.infer<typeof TurnErrorCode>

/** Why a turn failed, in one plain sentence for its sender. */
export const TurnError = z.object({ code: TurnErrorCode, detail: z.string() })
export type TurnError = z.infer<typeof TurnError>

/** What a waiting turn waits for: one of its actions, or the end of a provider's rate limit (`model`). */
export const TurnWait = z.enum([...WaitKind.options, 'model'])
export type TurnWait = z.infer<typeof TurnWait>

export const Turn = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  status: TurnStatus,
  waitingFor: TurnWait.nullable(),
  reply: z.string().nullable(),
  output: z.json().describe('The reply as JSON, if its message gave an `outputSchema`. Otherwise null.'),
  error: TurnError.nullable(),
  evidence: z.array(Evidence).describe('The passages of knowledge that it was given.'),
  mergedInto: z.uuid().nullable().describe('The turn that took this one’s input in.'),
  principal: Principal,
  attempt: z.int().describe('How often a runtime has claimed the turn.'),
  createdAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
})
export type Turn = z.infer<typeof Turn>
