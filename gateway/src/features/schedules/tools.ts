/**
 * The tools with which an agent manages its own schedules. These run in the conversation in which they were made,
 * with the authority of the turn that made them.
 */

import {
  describeTime,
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
import { addMark } from '../../core/transcript/marks.ts'
import { auditSchedule, pauseSchedule, removeSchedule, resumeSchedule } from './controls.ts'
import { createSchedule, parseTiming } from './creating.ts'
import { timezoneOf } from './timezone.ts'

const MIN_INTERVAL_MS = 5 * 60_000
/** A cron expression's intervals are uneven, so this many are checked. */
const INTERVALS_CHECKED = 60

function isTooFrequent(timing: Timing): boolean {
  const times = nextTimes(timing, new Date(), INTERVALS_CHECKED).map(Number)
  return times.some((time, index) => time - (times[index - 1] ?? 0) < MIN_INTERVAL_MS)
}

function describeSchedule(row: ScheduleRow): string {
  const { id, timing, nextAt, reason, prompt } = row
  const state = nextAt ? `Next at ${describeTime(nextAt, timezoneOf(row))}.` : `Paused. ${reason}`
  return `${id}: ${describeTiming(timing)}. ${state} Task: ${quote(prompt)}`
}

/** Other conversations may have written their tasks, so this one takes in their marks. */
async function schedulesOfSender({ conversation, turn }: GatewayToolCall): Promise<ScheduleRow[]> {
  const schedules = await ownSchedules(conversation.db, conversation.row, turn.authority.principal)
  await addMark(conversation, ...schedules.map(({ lineage }) => lineage.mark))
  return schedules
}

const createTool = defineGatewayTool({
  name: 'schedule_create',
  description:
    'Do a task in this conversation repeatedly, or once at a set time. Give one of cron, every and at.',
  input: z.object({
    prompt: SchedulePrompt.describe('The task, complete in itself.'),
    cron: z.string().max(200).optional().describe('Such as 30 9 * * MON-FRI.'),
    timezone: z
      .string()
      .max(100)
      .optional()
      .describe('Such as Europe/Paris. By default the sender’s, if the time that you were told names one.'),
    every: z.string().max(40).optional().describe('Such as 2h.'),
    at: z.string().max(40).optional().describe('An ISO time. Without an offset, it is local.'),
  }),
  effect: 'idempotent',
  isOffered: outsideChildren,
  run: ({ prompt, ...when }, { conversation, turn }) =>
    refusalAsResult(async () => {
      const { timezone = turn.lineage.timezone } = when
      const timing = parseTiming({ ...when, timezone })
      if (when.cron !== undefined && timezone === undefined)
        throw refuse('invalid_request', 'timezone: Give one with cron. Ask if you do not know it.')
      if (isTooFrequent(timing)) throw refuse('invalid_request', 'Runs must be at least 5 minutes apart.')
      if (turn.lineage.hops >= MAX_HOPS)
        throw refuse('conflict', `A chain of turns that nobody asked for ends after ${MAX_HOPS}.`)
      const { id: conversationId, workspaceId, agent, audience, issuer } = conversation.row
      const { authority, lineage } = inheritedFrom(turn, conversation.row)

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
        authority,
        lineage: { ...lineage, timezone },
      })
      await auditSchedule({ ...conversation, row }, turn.authority.principal, 'created')
      return describeSchedule(row)
    }),
})

const listTool = defineGatewayTool({
  name: 'schedule_list',
  description: 'List the schedules that you keep for this sender.',
  input: z.object({}),
  effect: 'read',
  run: async (_input, call) => ({
    text: (await schedulesOfSender(call)).map(describeSchedule).join('\n') || 'There are none.',
  }),
})

const changeTool = defineGatewayTool({
  name: 'schedule_change',
  description: 'Pause, resume or delete one of the schedules that you keep for this sender.',
  input: z.object({ id: z.string(), change: z.enum(['pause', 'resume', 'delete']) }),
  effect: 'idempotent',
  run: ({ id, change }, call) =>
    refusalAsResult(async () => {
      const known = (await schedulesOfSender(call)).find((each) => each.id === id)
      const row = known && (await lockSchedule(call.conversation.db, known))
      if (!row) throw refuse('not_found', `This sender has no schedule with the id ${quote(id)}.`)
      const schedule = { ...call.conversation, row }
      await { pause: pauseSchedule, resume: resumeSchedule, delete: removeSchedule }[change](
        schedule,
        call.turn.authority.principal,
      )
      return change === 'delete' ? 'Deleted.' : describeSchedule(schedule.row)
    }),
})

export const scheduleTools: readonly GatewayTool[] = [createTool, listTool, changeTool]
