import { z } from 'zod'
import { Audience, Principal } from './access.ts'
import { Route } from './envelope.ts'
import { Timing } from './timing.ts'

export const SchedulePrompt = z.string().trim().min(1).max(16_000)

export const ScheduleInputs = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]))

export const MissedPolicy = z
  .enum(['once', 'skip', 'all'])
  .describe('For due times that passed while no gateway ran: run the last, none, or each of the last ten.')
export type MissedPolicy = z.infer<typeof MissedPolicy>

export const OverlapPolicy = z
  .enum(['skip', 'queue', 'replace', 'allow'])
  .describe('For a due time that comes while the run before has not ended.')
export type OverlapPolicy = z.infer<typeof OverlapPolicy>

export const SCHEDULE_DEFAULTS = { missed: 'once', overlap: 'skip', maxFailures: 3 } as const

export const Schedule = z.object({
  id: z.uuid(),
  workspace: z.string(),
  name: z.string().nullable(),
  source: z.enum(['config', 'heartbeat', 'api', 'tool']),
  agent: z.string(),
  prompt: z.string().describe('Empty for a workflow.'),
  workflow: z.object({ name: z.string(), inputs: ScheduleInputs }).nullable(),
  tools: z.array(z.string()).nullable().describe('Names or wildcards that narrow the agent’s tools.'),
  timing: Timing,
  timezone: z
    .string()
    .nullable()
    .describe('In which its runs are told the time. Null means its person’s, or UTC.'),
  missed: MissedPolicy,
  overlap: OverlapPolicy,
  maxFailures: z.int(),
  principal: Principal,
  audience: Audience,
  route: Route.describe('Where its replies go.'),
  conversationId: z.uuid().nullable().describe('Null where each run opens a conversation of its own.'),
  status: z.enum(['active', 'paused', 'ended']),
  reason: z.string().nullable().describe('Why it is paused or has ended.'),
  failures: z.int().describe('Runs that failed in a row.'),
  nextAt: z.iso.datetime().nullable(),
  createdAt: z.iso.datetime(),
})
export type Schedule = z.infer<typeof Schedule>

export const ScheduleRun = z.object({
  id: z.uuid(),
  scheduleId: z.uuid(),
  dueAt: z.iso.datetime(),
  manual: z.boolean(),
  status: z.enum(['queued', 'running', 'completed', 'failed', 'cancelled', 'skipped', 'missed']),
  times: z
    .int()
    .describe('The due times that it stands for, from `dueAt` on. Above 1 only for a long outage.'),
  detail: z.string().nullable(),
  conversationId: z.uuid().nullable(),
  turnId: z.uuid().nullable(),
  itemId: z.uuid().nullable().describe('The work item of a workflow’s run.'),
  createdAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
})
export type ScheduleRun = z.infer<typeof ScheduleRun>
