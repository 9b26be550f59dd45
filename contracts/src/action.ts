import { z } from 'zod'
import { isAmong, isSameParty, Principal } from './access.ts'
import { ToolEffect, ToolInput } from './tool.ts'

/** How an action can end. `unknown` means that it started, and nobody knows whether it had its effect. */
export const ActionOutcome = z.enum(['succeeded', 'failed', 'denied', 'cancelled', 'unknown'])
export type ActionOutcome = z.infer<typeof ActionOutcome>

export const ActionStatus = z.enum(['requested', 'waiting', 'approved', 'running', ...ActionOutcome.options])
export type ActionStatus = z.infer<typeof ActionStatus>

/** What a parked turn waits for, the most pressing first. */
export const WaitKind = z.enum(['approval', 'connection', 'answer', 'callback', 'child'])
export type WaitKind = z.infer<typeof WaitKind>

/** The record of one tool call. */
export const Action = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  turnId: z.uuid(),
  tool: z.string(),
  input: ToolInput.describe('With bound arguments filled in and sensitive ones masked.'),
  effect: ToolEffect.nullable().describe('Null until it has passed its checks.'),
  status: ActionStatus,
  waitingFor: WaitKind.nullable(),
  approver: Principal.nullable(),
  tries: z.int(),
  resultSeq: z.int().nullable().describe('The `tool.result` event that holds what the model was told.'),
  resolution: z
    .object({ by: Principal.nullable(), note: z.string() })
    .nullable()
    .describe('How an `unknown` was settled: by an operator, or by a late result when `by` is null.'),
  createdAt: z.iso.datetime(),
  startedAt: z.iso.datetime().nullable(),
  endedAt: z.iso.datetime().nullable(),
})
export type Action = z.infer<typeof Action>

export const ApprovalStatus = z.enum(['pending', 'approved', 'denied', 'expired', 'cancelled'])
export type ApprovalStatus = z.infer<typeof ApprovalStatus>

export const Approval = z.object({
  id: z.uuid(),
  conversationId: z.uuid(),
  turnId: z.uuid(),
  actionId: z.uuid(),
  actionStatus: ActionStatus.describe('What has become of the call.'),
  agent: z.string(),
  surface: z.string(),
  tool: z.string(),
  input: ToolInput.describe('The exact arguments that will run. Sensitive ones are masked.'),
  requester: Principal,
  why: z.string().describe('The rule that asks, or the unknown action that this call would repeat.'),
  approvers: z.array(z.string()),
  selfApproval: z.boolean(),
  consentTo: z
    .string()
    .nullable()
    .describe('The connection whose results the requester is asked to share, if that is what is asked.'),
  offersAlways: z.boolean(),
  alwaysInput: ToolInput.nullable().describe(
    'The arguments that a later call must repeat to be covered by "always".',
  ),
  status: ApprovalStatus,
  decidedBy: Principal.nullable(),
  reason: z.string().nullable(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
  closedAt: z.iso.datetime().nullable(),
})
export type Approval = z.infer<typeof Approval>

/** What "approve always" leaves behind: one principal may make this call through one agent without asking. */
export const Grant = z.object({
  id: z.uuid(),
  workspace: z.string(),
  agent: z.string(),
  tool: z.string(),
  input: ToolInput.describe('The arguments that a call must have to be covered.'),
  principal: Principal,
  grantedBy: Principal,
  createdAt: z.iso.datetime(),
  revokedAt: z.iso.datetime().nullable(),
})
export type Grant = z.infer<typeof Grant>

/** Why this principal may not decide the approval. Undefined if they may. */
export function reasonNotToDecide(
  decider: Principal,
  { approvers, selfApproval, requester }: Pick<Approval, 'approvers' | 'selfApproval' | 'requester'>,
): 'viewer' | 'notNamed' | 'own' | undefined {
  if (decider.role === 'viewer') return 'viewer'
  if (!isAmong(decider, approvers)) return 'notNamed'
  return !selfApproval && isSameParty(decider, requester) ? 'own' : undefined
}
