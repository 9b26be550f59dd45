import { z } from 'zod'
import { Principal } from '../access.ts'
import { Id, inWorkspace, listOf, type Operation, operators, paging, staff } from './operation.ts'

/** Something that an operator should look at. It contains no user's text. The kind `errand` is about a failed job. */
export const Alert = z.object({
  id: z.uuid(),
  workspace: z.string(),
  kind: z.enum([
    'action_unknown',
    'action_contradicted',
    'budget',
    'config',
    'connection',
    'dead_letter',
    'errand',
    'model',
    'schedule_failed',
    'schedule_stopped',
    'surface',
    'turn_crashed',
    'turn_limit',
    'tool_source',
    'work_blocked',
  ]),
  target: z.string().describe('The id or name of what it is about.'),
  detail: z.string(),
  createdAt: z.iso.datetime(),
  closedAt: z.iso.datetime().nullable(),
  closedBy: Principal.nullable().describe('Null also when its cause went away.'),
})
export type Alert = z.infer<typeof Alert>

export const alertOperations = {
  'alerts.list': {
    summary: 'List alerts, newest first',
    method: 'GET',
    path: '/alerts',
    roles: staff,
    input: z.strictObject({ closed: z.boolean().default(false), ...inWorkspace, ...paging }),
    output: listOf(Alert),
  },
  'alerts.close': {
    summary: 'Close an alert',
    method: 'POST',
    path: '/alerts/{id}/close',
    repeatable: true,
    roles: operators,
    input: z.strictObject({ id: Id }),
    output: Alert,
  },
} as const satisfies Record<string, Operation>
