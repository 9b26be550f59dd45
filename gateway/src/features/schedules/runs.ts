/** Starts a schedule's runs. Each run becomes a turn or, for a workflow, a work item. */

import { type Config, ENVELOPE_VERSION, type Envelope, type Lineage } from '@turnkeep/contracts'
import {
  insertScheduleRun,
  openScheduleRuns,
  type ScheduleRunPatch,
  type ScheduleRunRow,
  trimScheduleRuns,
  updateScheduleRun,
} from '@turnkeep/db'
import { Refusal } from '../../access/refusal.ts'
import { findLapse } from '../../access/standing.ts'
import { takeTurnFromRoot } from '../../core/intake/allowance.ts'
import { intake } from '../../core/intake/intake.ts'
import { stopTurn } from '../../core/turns/stops.ts'
import { startWorkflow } from '../workflows/start.ts'
import { MAX_OPEN_RUNS } from './catch-up.ts'
import { beatPrompt } from './heartbeat.ts'
import { countFailure, type LockedSchedule, raiseScheduleAlert, stopSchedule } from './locked.ts'
import { timezoneOf } from './timezone.ts'

const MAX_RUNS_KEPT = 500

/**
 * Each firing of a recurring schedule is a root of its own. A schedule that a model set for one time keeps the root of
 * that turn, as a follow-up does, or a chain of them would get round the root's limits.
 */
function lineageOfRun(row: LockedSchedule['row']): Lineage {
  const { timing, lineage } = row
  return { ...lineage, root: 'at' in timing ? lineage.root : undefined, timezone: timezoneOf(row) }
}

function envelopeOf({ row }: LockedSchedule, run: ScheduleRunRow, text: string): Envelope {
  const { id, agent, audience, issuer, conversationId } = row
  return {
    version: ENVELOPE_VERSION,
    workspace: row.workspaceId,
    source: { name: 'schedule', id: run.id },
    authority: row.authority,
    lineage: lineageOfRun(row),
    conversation:
      conversationId === null
        ? { key: ['schedule', run.id], agent, audience, issuer }
        : { id: conversationId },
    route: row.route,
    lane: 'background',
    mode: 'followup',
    // Exempt from the limit on a conversation's queue, because `MAX_OPEN_RUNS` already bounds these turns.
    owed: true,
    origin: { kind: row.source === 'heartbeat' ? 'heartbeat' : 'schedule', scheduleId: id },
    content: { text },
  }
}

function promptOf({ row, sharedConversation }: LockedSchedule): string | undefined {
  if (row.source === 'heartbeat') return beatPrompt(row, sharedConversation?.pins ?? {})
  return row.source === 'tool'
    ? `[The schedule ${row.id}, which you made, is due. Its task:]\n${row.prompt}`
    : row.prompt
}

async function beginWorkflow(
  schedule: LockedSchedule,
  { name: workflow, inputs }: NonNullable<LockedSchedule['row']['workflow']>,
  config: Config,
): Promise<ScheduleRunPatch> {
  const { workspaceId, authority, audience, issuer } = schedule.row
  const lineage = { ...schedule.row.lineage, timezone: timezoneOf(schedule.row) }
  const wanted = { workspaceId, workflow, inputs, authority, lineage, audience, issuer }
  try {
    return { status: 'running', itemId: (await startWorkflow(schedule, wanted, config)).itemId }
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    await countFailure(schedule)
    return { status: 'failed', detail: error.detail }
  }
}

async function beginWork(
  schedule: LockedSchedule,
  run: ScheduleRunRow,
  config: Config,
): Promise<ScheduleRunPatch> {
  const { db, row, sharedConversation } = schedule

  const agent = sharedConversation?.agent ?? row.agent
  const lapse = await findLapse(db, { ...row, agent }, config)
  if (lapse && lapse !== 'agentRemoved') {
    const detail =
      lapse === 'tokenEnded'
        ? 'The token that made it was revoked or has expired.'
        : 'Whoever made it is no longer let in.'
    await stopSchedule(schedule, 'ended', detail)
    await raiseScheduleAlert(
      schedule,
      'schedule_stopped',
      'has ended, because whoever made it no longer has access.',
    )
    return { status: 'cancelled', detail }
  }
  if (lapse === 'agentRemoved') {
    await countFailure(schedule)
    return { status: 'failed', detail: `Its agent, ${agent}, is no longer in the config.` }
  }
  if (row.workflow) return beginWorkflow(schedule, row.workflow, config)
  const text = promptOf(schedule)
  if (text === undefined) return { status: 'skipped', detail: 'There was nothing to check.' }
  const overLimit = await takeTurnFromRoot(schedule, row.workspaceId, lineageOfRun(row), config)
  if (overLimit) return { status: 'skipped', detail: `It did not start, because ${overLimit}.` }
  const { conversationId, turnId } = await intake(schedule, envelopeOf(schedule, run, text), config)
  return { status: 'running', conversationId, turnId }
}

async function startRun(
  schedule: LockedSchedule,
  run: ScheduleRunRow,
  config: Config,
): Promise<ScheduleRunRow> {
  return updateScheduleRun(schedule.db, run, await beginWork(schedule, run, config))
}

/** Starts the oldest queued run, unless one is running. */
export async function startQueued(schedule: LockedSchedule, config: Config): Promise<void> {
  for (;;) {
    const open = await openScheduleRuns(schedule.db, schedule.row)
    if (!open[0] || open.some(({ status }) => status === 'running')) return
    await startRun(schedule, open[0], config)
  }
}

async function cancelOpenRuns(schedule: LockedSchedule, open: ScheduleRunRow[]): Promise<void> {
  const {
    workspaceId,
    authority: { principal: by },
  } = schedule.row
  for (const run of open) {
    const { turnId: id, conversationId } = run
    if (id && conversationId)
      await stopTurn(schedule, workspaceId, { id, conversationId, reason: 'requested', by })
    else
      await updateScheduleRun(schedule.db, run, { status: 'cancelled', detail: 'A later run replaced it.' })
  }
}

/** Records a run, and starts, queues or skips it according to the `overlap` policy. */
export async function addRun(
  schedule: LockedSchedule,
  due: { dueAt: Date; manual?: boolean },
  config: Config,
  overlap = schedule.row.overlap,
): Promise<ScheduleRunRow> {
  const { db, row } = schedule
  const open = await openScheduleRuns(db, row)
  await trimScheduleRuns(schedule.buffered, row, MAX_RUNS_KEPT)
  if (open.length >= (overlap === 'skip' ? 1 : MAX_OPEN_RUNS)) {
    const detail = open.length === 1 ? 'The run before had not ended.' : `${open.length} runs had not ended.`
    return insertScheduleRun(db, row, { ...due, status: 'skipped', detail })
  }
  if (overlap === 'replace') await cancelOpenRuns(schedule, open)
  const run = await insertScheduleRun(db, row, { ...due, status: 'queued' })
  const isBehindAnother =
    overlap === 'replace' ? open.some(({ status }) => status === 'running') : open.length > 0
  return isBehindAnother && overlap !== 'allow' ? run : startRun(schedule, run, config)
}

/** Records each missed time as a run. After a long outage, one row stands for all of them. */
export async function recordMisses({ db, buffered, row }: LockedSchedule, missed: Date[]): Promise<void> {
  const isLong = missed.length > MAX_OPEN_RUNS
  for (const dueAt of isLong ? missed.slice(0, 1) : missed) {
    const detail = 'No gateway fired it in time.'
    await insertScheduleRun(db, row, { dueAt, status: 'missed', times: isLong ? missed.length : 1, detail })
  }
  if (missed.length > 0) await trimScheduleRuns(buffered, row, MAX_RUNS_KEPT)
}
