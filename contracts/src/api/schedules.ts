import { z } from 'zod'
import {
  MissedPolicy,
  OverlapPolicy,
  SCHEDULE_DEFAULTS,
  Schedule,
  ScheduleInputs,
  SchedulePrompt,
  ScheduleRun,
} from '../schedule.ts'
import { Id, Identifier, inWorkspace, listOf, type Operation, operators, paging, staff } from './operation.ts'

const timingFields = {
  cron: z.string().max(200).optional(),
  timezone: z
    .string()
    .max(100)
    .optional()
    .describe('The zone of its runs, of a local `at`, and of `cron`, where it is UTC by default.'),
  every: z.string().max(40).optional().describe('An interval, such as 30m.'),
  at: z.string().max(40).optional().describe('An ISO time, for one run.'),
}

const MaxFailures = z.int().min(1).max(1000)
const Target = z.strictObject({ surface: z.string(), address: Identifier.optional() })
const Tools = z.array(Identifier).max(100).describe('Names or wildcards that narrow the agent’s tools.')

const workFields = {
  agent: z.string().optional(),
  prompt: SchedulePrompt.optional(),
  workflow: z.string().optional().describe('Started in place of a prompt.'),
  inputs: ScheduleInputs.optional(),
}

const byId = z.strictObject({ id: Id })

export const scheduleOperations = {
  'schedules.create': {
    summary: 'Make a schedule that runs with the caller’s rights',
    method: 'POST',
    path: '/schedules',
    status: 201,
    roles: operators,
    input: z.strictObject({
      ...workFields,
      name: Identifier.optional(),
      ...timingFields,
      missed: MissedPolicy.default(SCHEDULE_DEFAULTS.missed),
      overlap: OverlapPolicy.default(SCHEDULE_DEFAULTS.overlap),
      maxFailures: MaxFailures.default(SCHEDULE_DEFAULTS.maxFailures),
      deliver: Target.optional(),
      tools: Tools.optional(),
    }),
    output: Schedule,
  },
  'schedules.update': {
    summary: 'Change a schedule; changing what it does gives it the caller’s rights',
    method: 'PATCH',
    path: '/schedules/{id}',
    roles: operators,
    input: z.strictObject({
      id: Id,
      ...workFields,
      name: Identifier.nullable().optional(),
      ...timingFields,
      missed: MissedPolicy.optional(),
      overlap: OverlapPolicy.optional(),
      maxFailures: MaxFailures.optional(),
      deliver: Target.nullable().optional(),
      tools: Tools.nullable().optional(),
    }),
    output: Schedule,
  },
  'schedules.preview': {
    summary: 'List the times at which a schedule would fire',
    method: 'POST',
    path: '/schedules/preview',
    repeatable: true,
    roles: staff,
    input: z.strictObject({
      ...timingFields,
      from: z.iso.datetime({ offset: true }).optional().describe('Times after this one. By default now.'),
      count: z.int().min(1).max(1000).default(5),
    }),
    output: z.object({ times: z.array(z.iso.datetime()) }),
  },
  'schedules.list': {
    summary: 'List schedules and heartbeats, newest first',
    method: 'GET',
    path: '/schedules',
    roles: staff,
    input: z.strictObject({
      agent: z.string().optional(),
      name: z.string().optional(),
      status: Schedule.shape.status.optional(),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(Schedule),
  },
  'schedules.get': {
    summary: 'Read a schedule',
    method: 'GET',
    path: '/schedules/{id}',
    roles: staff,
    input: byId,
    output: Schedule,
  },
  'schedules.history': {
    summary: 'List a schedule’s runs and misses, newest first',
    method: 'GET',
    path: '/schedules/{id}/runs',
    roles: staff,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(ScheduleRun),
  },
  'schedules.run': {
    summary: 'Run a schedule now, even a paused one',
    method: 'POST',
    path: '/schedules/{id}/runs',
    status: 202,
    roles: operators,
    input: byId,
    output: ScheduleRun,
  },
  'schedules.pause': {
    summary: 'Pause a schedule',
    method: 'POST',
    path: '/schedules/{id}/pause',
    repeatable: true,
    roles: operators,
    input: byId,
    output: Schedule,
  },
  'schedules.resume': {
    summary: 'Resume a schedule from now on',
    method: 'POST',
    path: '/schedules/{id}/resume',
    repeatable: true,
    roles: operators,
    input: byId,
    output: Schedule,
  },
  'schedules.remove': {
    summary: 'Remove a schedule and its history',
    method: 'DELETE',
    path: '/schedules/{id}',
    roles: operators,
    input: byId,
    output: z.object({ id: z.uuid() }),
  },
} as const satisfies Record<string, Operation>
