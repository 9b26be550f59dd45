import { z } from 'zod'
import { inWorkspace, type Operation, operators, staff } from './operation.ts'

/** Below `/api/v1`. The response is a file, so this route is not in the table of operations. */
export const BACKUP_PATH = '/backup'

export const PendingWork = z.object({
  queuedTurns: z.int(),
  waitingTurns: z.int(),
  pendingApprovals: z.int(),
  approvedActions: z.int().describe('Approved, and not yet started.'),
  unknownActions: z.int(),
  dueSchedules: z.int(),
  pendingDeliveries: z.int(),
})
export type PendingWork = z.infer<typeof PendingWork>

/** Whether the database is held: after a restore, no work runs until an operator releases it. */
export const Hold = z.object({
  held: z.boolean().describe('While it is, no turns, schedules, connectors or deliveries run.'),
  backupAt: z.iso.datetime().nullable().describe('When the backup was taken. Null unless it is held.'),
  restoredAt: z.iso.datetime().nullable(),
  work: PendingWork,
})
export type Hold = z.infer<typeof Hold>

export const holdOperations = {
  'hold.get': {
    summary: 'Say whether a restored database is held, and what waits in it',
    method: 'GET',
    path: '/hold',
    roles: staff,
    input: z.strictObject(inWorkspace),
    output: Hold,
  },
  'hold.release': {
    summary: 'Let the work of a restored database go on',
    method: 'POST',
    path: '/hold/release',
    repeatable: true,
    roles: operators,
    input: z.strictObject({}),
    output: Hold,
  },
} as const satisfies Record<string, Operation>
