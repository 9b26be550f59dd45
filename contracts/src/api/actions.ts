import { z } from 'zod'
import { Role } from '../access.ts'
import { Action, ActionStatus, Approval, ApprovalStatus, Grant } from '../action.ts'
import { ToolInput } from '../tool.ts'
import {
  everyone,
  Id,
  Identifier,
  inWorkspace,
  listOf,
  type Operation,
  operators,
  paging,
  staff,
} from './operation.ts'

const Note = z.string().max(2000)

const Explanation = z.object({
  verdict: z.enum(['allow', 'ask', 'deny']),
  rule: z
    .string()
    .nullable()
    .describe('Where the deciding rule stands in the config; null when no rule decides.'),
  why: z.string(),
  approvers: z.array(z.string()).nullable(),
})

export const actionOperations = {
  'approvals.list': {
    summary: 'List approvals, newest first',
    method: 'GET',
    path: '/approvals',
    roles: everyone,
    input: z.strictObject({
      status: ApprovalStatus.optional(),
      closed: z.boolean().default(false).describe('Only those that are no longer pending.'),
      conversationId: Id.optional(),
      turnId: Id.optional(),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(Approval),
  },
  'approvals.get': {
    summary: 'Read an approval',
    method: 'GET',
    path: '/approvals/{id}',
    roles: everyone,
    input: z.strictObject({ id: Id }),
    output: Approval,
  },
  'approvals.decide': {
    summary: 'Decide an approval; anyone but its approvers is refused and audited',
    method: 'POST',
    path: '/approvals/{id}/decision',
    repeatable: true,
    roles: everyone,
    input: z
      .strictObject({
        id: Id,
        decision: z.enum(['approve', 'deny']),
        always: z.boolean().default(false).describe('Also grant this call to its requester from now on.'),
        reason: Note.optional().describe('The model sees the reason for a denial.'),
      })
      .refine((input) => !input.always || input.decision === 'approve', '"always" goes only with "approve"'),
    output: Approval,
  },
  'grants.list': {
    summary: 'List standing grants, newest first',
    method: 'GET',
    path: '/grants',
    roles: staff,
    input: z.strictObject({
      agent: Identifier.optional(),
      revoked: z.boolean().default(false),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(Grant),
  },
  'grants.revoke': {
    summary: 'Revoke a standing grant',
    method: 'DELETE',
    path: '/grants/{id}',
    repeatable: true,
    roles: operators,
    input: z.strictObject({ id: Id }),
    output: Grant,
  },
  'actions.list': {
    summary: 'List actions: those of a turn in their order, others newest first',
    method: 'GET',
    path: '/actions',
    roles: [...staff, 'app'],
    input: z.strictObject({
      status: ActionStatus.optional(),
      conversationId: Id.optional(),
      turnId: Id.optional(),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(Action),
  },
  'actions.get': {
    summary: 'Read an action',
    method: 'GET',
    path: '/actions/{id}',
    roles: [...staff, 'app'],
    input: z.strictObject({ id: Id }),
    output: Action,
  },
  'actions.resolve': {
    summary: 'Say what became of an unknown action',
    method: 'POST',
    path: '/actions/{id}/resolution',
    repeatable: true,
    roles: operators,
    input: z.strictObject({ id: Id, outcome: z.enum(['succeeded', 'failed']), note: Note.default('') }),
    output: Action,
  },
  'policy.explain': {
    summary: 'Say what a call would get, and which rule decides',
    method: 'POST',
    path: '/policy/explain',
    repeatable: true,
    roles: staff,
    input: z.strictObject({
      agent: z.string().optional(),
      tool: z.string().min(1).max(200),
      input: ToolInput.default({}),
      user: Identifier.optional().describe('The sender, if not yourself.'),
      issuer: Identifier.optional().describe(
        'Whose user that is; without `user`, the name of the sending token.',
      ),
      role: Role.optional().describe('The sender’s role.'),
      surface: z.string().default('api'),
      outside: z.boolean().default(false).describe('The model has read outside text.'),
      private: z.boolean().default(false).describe('The model has read private data.'),
    }),
    output: Explanation,
  },
} as const satisfies Record<string, Operation>
