/** An agent's own schedules. They run in the conversation that made them, with the rights of that turn. */

import {
  describeTiming,
  nextTimes,
  quote,
  SCHEDULE_DEFAULTS,
  SchedulePrompt,
  type Timing,
} from '@turnkeep/contracts'
import { lockSchedule, ownSchedules, type ScheduleRow } from '@turnkeep/db'
import { z } from 'zod'
import { refuse } from '../../access/refusal.ts'
import {
  defineGatewayTool,
  type GatewayTool,
  type GatewayToolCall,
  outsideChildren,
  refusalAsResult,
} from '../../core/actions/gateway-tool.ts'
import { inheritedFrom, MAX_HOPS } from '../../core/intake/continuation.ts'
import { auditSchedule, pause, remove, resume } from './controls.ts'
import { createSchedule, timingOf } from './creating.ts'

const SHORTEST_GAP_MS = 5 * 60_000
/** A cron expression's gaps are uneven, so this many are looked at. */
const GAPS_CHECKED = 60

function isTooFrequent(timing: Timing): boolean {
  const times = nextTimes(timing, new Date(), GAPS_CHECKED).map(Number)
  return times.some((time, index) => time - (times[index - 1] ?? 0) < SHORTEST_GAP_MS)
}

function describe({ id, timing, nextAt, reason, prompt }: ScheduleRow): string {
  const state = nextAt ? `Next at ${nextAt.toISOString()}.` : `Paused. ${reason}`
  return `${id}: ${describeTiming(timing)}. ${state} Task: ${quote(prompt)}`
}

function own({ conversation: { db, row }, turn }: GatewayToolCall): Promise<ScheduleRow[]> {
  return ownSchedules(db, row, turn.authority.principal)
}

const create = defineGatewayTool({
  name: 'schedule_create',
  description:
    'Do a task in this conversation repeatedly, or once at a set time. Give one of cron, every and at.',
  input: z.object({
    prompt: SchedulePrompt.describe('The task, complete in itself.'),
    cron: z.string().max(200).optional().describe('Such as 30 9 * * MON-FRI.'),
    timezone: z.string().max(100).optional().describe('Such as Europe/Paris. Required with cron.'),
    every: z.string().max(40).optional().describe('Such as 2h.'),
    at: z.string().max(40).optional().describe('An ISO time.'),
  }),
  effect: 'idempotent',
  isOffered: outsideChildren,
  run: ({ prompt, ...when }, { conversation, turn }) =>
    refusalAsResult(async () => {
      const timing = timingOf(when)
      if (when.cron !== undefined && when.timezone === undefined)
        throw refuse('invalid_request', 'timezone: Give one with cron. Ask if you do not know it.')
      if (isTooFrequent(timing)) throw refuse('invalid_request', 'Runs must be at least 5 minutes apart.')
      if (turn.lineage.hops >= MAX_HOPS)
        throw refuse('conflict', `A chain of turns that nobody asked for ends after ${MAX_HOPS}.`)
      const { id: conversationId, workspaceId, agent, audience, issuer } = conversation.row

      const row = await createSchedule(conversation, {
        ...SCHEDULE_DEFAULTS,
        source: 'tool',
        workspaceId,
        conversationId,
        agent,
        audience,
        issuer,
        prompt,
        timing,
        route: turn.route,
        ...inheritedFrom(turn),
      })
      await auditSchedule({ ...conversation, row }, turn.authority.principal, 'created')
      return describe(row)
    }),
})

const list = defineGatewayTool({
  name: 'schedule_list',
  description: 'List the schedules that you keep for this sender.',
  input: z.object({}),
  effect: 'read',
  run: async (_input, call) => ({ text: (await own(call)).map(describe).join('\n') || 'There are none.' }),
})

const update = defineGatewayTool({
  name: 'schedule_change',
  description: 'Pause, resume or delete one of the schedules that you keep for this sender.',
  input: z.object({ id: z.string(), change: z.enum(['pause', 'resume', 'delete']) }),
  effect: 'idempotent',
  run: ({ id, change }, call) =>
    refusalAsResult(async () => {
      const known = (await own(call)).find((each) => each.id === id)
      const row = known && (await lockSchedule(call.conversation.db, known))
      if (!row) throw refuse('not_found', `This sender has no schedule with the id ${quote(id)}.`)
      const schedule = { ...call.conversation, row }
      await { pause, resume, delete: remove }[change](schedule, call.turn.authority.principal)
      return change === 'delete' ? 'Deleted.' : describe(schedule.row)
    }),
})

export const scheduleTools: readonly GatewayTool[] = [create, list, update]
