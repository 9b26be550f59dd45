import {
  type Config,
  checkScheduleTask,
  checkTarget,
  mapList,
  NO_LINEAGE,
  nextTimes,
  routeTo,
  type Schedule,
  type ScheduleRun,
  type scheduleOperations,
} from '@turnkeep/contracts'
import {
  findSchedule,
  listScheduleRuns,
  listSchedules,
  type ScheduleRow,
  type ScheduleRunRow,
} from '@turnkeep/db'
import { MASK } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { authorityOf } from '../../access/authority.ts'
import {
  agentsOf,
  type Caller,
  chooseAgent,
  ownAudience,
  ownIssuer,
  workspaceOf,
} from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { liftDatabaseCall, query, transaction } from '../../core/database/store.ts'
import { auditOpening } from '../../core/feed/audit.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { isSensitiveInput } from '../workflows/sensitive.ts'
import { workflowsIn } from '../workflows/start.ts'
import { auditSchedule, pauseSchedule, removeSchedule, resumeSchedule, runNow } from './controls.ts'
import { createSchedule, parseTiming, refuseMistakes } from './creating.ts'
import { editSchedule } from './editing.ts'
import { type LockedSchedule, lockToRun } from './locked.ts'
import { timezoneOf } from './timezone.ts'

function maskedWorkflow({ workflow }: ScheduleRow, config: Config): Schedule['workflow'] {
  if (!workflow) return null
  const inputs = Object.entries(workflow.inputs).map(([name, value]) => [
    name,
    isSensitiveInput(config, workflow.name, name) ? MASK : value,
  ])
  return { ...workflow, inputs: Object.fromEntries(inputs) }
}

function toSchedule(row: ScheduleRow, config: Config): Schedule {
  const { workspaceId: workspace, authority, issuer, lineage, lastReport, nextAt, createdAt, ...shown } = row
  return {
    ...shown,
    workspace,
    workflow: maskedWorkflow(row, config),
    timezone: timezoneOf(row) ?? null,
    principal: authority.principal,
    tools: authority.toolLists.at(-1) ?? null,
    nextAt: nextAt?.toISOString() ?? null,
    createdAt: createdAt.toISOString(),
  }
}

function toRun({ workspaceId: _, dueAt, createdAt, endedAt, ...shown }: ScheduleRunRow): ScheduleRun {
  return {
    ...shown,
    dueAt: dueAt.toISOString(),
    createdAt: createdAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  }
}

/** The prompt of a private schedule is as private as its conversation. */
function auditReading(caller: Caller, row: ScheduleRow): Api<void> {
  return auditOpening(caller, { ...row, id: row.conversationId ?? row.id })
}

const findVisibleSchedule: (caller: Caller, id: string) => Api<ScheduleRow> = Effect.fnUntraced(
  function* (caller, id) {
    const row = yield* query((db) => findSchedule(db, visibleTo(caller, 'conversation'), id))
    if (!row) return yield* notFound('schedule', id)
    yield* auditReading(caller, row)
    return row
  },
)

function withLockedSchedule<A>(
  caller: Caller,
  id: string,
  work: (schedule: LockedSchedule, config: Config) => Promise<A>,
): Api<A> {
  return Effect.gen(function* () {
    const { config } = yield* ActiveConfig
    const row = yield* findVisibleSchedule(caller, id)
    return yield* transaction(async (tx) => {
      const schedule = await lockToRun(tx, row)
      if (!schedule) throw notFound('schedule', id)
      return work(schedule, config)
    })
  })
}

export const scheduleHandlers: Handlers<keyof typeof scheduleOperations> = {
  'schedules.create': Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* ActiveConfig
    const { name, prompt = '', workflow, inputs = {}, missed, overlap, maxFailures, deliver, tools } = input
    const workflows = workflowsIn(config, workspaceOf(caller))
    const mistakes = checkScheduleTask(input, workflows)
    if (mistakes.length > 0) return yield* refuseMistakes(mistakes)
    const named = workflow === undefined ? input.agent : workflows.get(workflow)?.agent
    const { name: agent, workspace: workspaceId } = yield* chooseAgent(agentsOf(caller, config), named)
    const badTarget = deliver && checkTarget(config, deliver, workspaceId)
    if (badTarget) return yield* refuse('invalid_request', `deliver: ${badTarget}`)

    return yield* transaction(async (tx) => {
      const row = await createSchedule(tx, {
        workspaceId,
        source: 'api',
        name,
        agent,
        prompt,
        workflow: workflow === undefined ? null : { name: workflow, inputs },
        timing: parseTiming(input),
        missed,
        overlap,
        maxFailures,
        audience: ownAudience(caller) ?? 'workspace',
        issuer: ownIssuer(caller),
        route: deliver ? routeTo(deliver) : { surface: 'schedule' },
        authority: { ...authorityOf(caller), policySurface: 'schedule', toolLists: tools ? [tools] : [] },
        lineage: { ...NO_LINEAGE, timezone: input.timezone },
      })
      await auditSchedule({ ...tx, row }, caller.principal, 'created')
      return toSchedule(row, config)
    })
  }),

  'schedules.update': (caller, edit) =>
    withLockedSchedule(caller, edit.id, (schedule, config) =>
      editSchedule(schedule, edit, caller, config).then(() => toSchedule(schedule.row, config)),
    ),

  'schedules.preview': (_caller, { from, count, ...when }) =>
    liftDatabaseCall(async () => {
      const times = nextTimes(parseTiming(when), new Date(from ?? Date.now()), count)
      return { times: times.map((time) => time.toISOString()) }
    }),

  'schedules.list': Effect.fnUntraced(function* (caller, { workspace, agent, name, status, ...paging }) {
    const list = yield* query((db) =>
      listSchedules(db, visibleTo(caller, 'conversation', workspace), { agent, name, status }, paging),
    )
    for (const row of list.items) yield* auditReading(caller, row)
    const { config } = yield* ActiveConfig
    return mapList((row: ScheduleRow) => toSchedule(row, config))(list)
  }),

  'schedules.get': Effect.fnUntraced(function* (caller, { id }) {
    return toSchedule(yield* findVisibleSchedule(caller, id), (yield* ActiveConfig).config)
  }),

  'schedules.history': Effect.fnUntraced(function* (caller, { id, ...paging }) {
    const row = yield* findVisibleSchedule(caller, id)
    return mapList(toRun)(yield* query((db) => listScheduleRuns(db, row, paging)))
  }),

  'schedules.run': (caller, { id }) =>
    withLockedSchedule(caller, id, (schedule, config) =>
      runNow(schedule, caller.principal, config).then(toRun),
    ),
  'schedules.pause': (caller, { id }) =>
    withLockedSchedule(caller, id, (schedule, config) =>
      pauseSchedule(schedule, caller.principal).then(() => toSchedule(schedule.row, config)),
    ),
  'schedules.resume': (caller, { id }) =>
    withLockedSchedule(caller, id, (schedule, config) =>
      resumeSchedule(schedule, caller.principal).then(() => toSchedule(schedule.row, config)),
    ),
  'schedules.remove': (caller, { id }) =>
    withLockedSchedule(caller, id, (schedule) =>
      removeSchedule(schedule, caller.principal).then(() => ({ id: schedule.row.id })),
    ),
}
