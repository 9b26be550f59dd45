/** What the end of a scheduled turn does to its run and its schedule. */
import { lockSchedule, openScheduleRuns, updateScheduleRun } from '@turnkeep/db'
import { z } from 'zod'
import type { LockedConversation } from '../conversations/locked.ts'
import { defineErrand, type Errand } from '../errands/errand.ts'
import { endBeat } from '../heartbeats/beat.ts'
import type { TurnEnd } from '../turns/endings.ts'
import { change, clearAlerts, countFailure, lockToRun } from './locked.ts'
import { startQueued } from './runs.ts'

const Which = z.object({ id: z.uuid(), conversationId: z.uuid().nullable() })

export const startNextRun: Errand<z.infer<typeof Which>> = defineErrand(
  'schedule-run',
  Which,
  async (unit, workspaceId, which, config) => {
    const schedule = await lockToRun(unit, { ...which, workspaceId })
    if (schedule) await startQueued(schedule, config)
  },
)

export async function endScheduleRun(conversation: LockedConversation, end: TurnEnd): Promise<void> {
  const { tx, later, queue, hint } = conversation
  const {
    id: turnId,
    workspaceId,
    mandate: { origin },
  } = end.turn
  if (origin?.kind !== 'schedule' && origin?.kind !== 'heartbeat') return
  const row = await lockSchedule(tx, { id: origin.id, workspaceId })
  const open = row ? await openScheduleRuns(tx, row) : []
  const run = open.find((each) => each.turnId === turnId)
  if (!row || !run) return
  const schedule = { tx, later, queue, hint, row }

  const status = end.status === 'timeout' ? 'failed' : end.status
  await updateScheduleRun(tx, run, { status, detail: status === 'completed' ? null : end.text })
  if (status === 'failed') await countFailure(schedule)
  if (status === 'completed' && row.failures > 0) {
    await change(schedule, { failures: 0 })
    await clearAlerts(schedule, null, ['schedule_failed'])
  }
  if (origin.kind === 'heartbeat') await endBeat(conversation, row, end)
  if (open.some((each) => each.status === 'queued'))
    await startNextRun.send(schedule, workspaceId, { id: row.id, conversationId: row.conversationId })
}
