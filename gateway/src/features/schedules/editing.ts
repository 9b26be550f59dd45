/** Edits a schedule. It runs with the authority of whoever last changed its task. */

import {
  type Config,
  canonicalJson,
  checkScheduleTask,
  checkTarget,
  type Input,
  isPrivate,
  routeTo,
  type Timing,
} from '@turnkeep/contracts'
import { databaseTime, type SchedulePatch, type ScheduleRow } from '@turnkeep/db'
import { MASK } from '@turnkeep/runtime'
import { authorityOf } from '../../access/authority.ts'
import { agentNamed, agentsOf, type Caller, ownAudience, ownIssuer } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { workflowsIn } from '../workflows/start.ts'
import { auditSchedule, refuseIfEnded } from './controls.ts'
import { firstDue, parseTiming, refuseMistakes } from './creating.ts'
import { type LockedSchedule, patchSchedule } from './locked.ts'
import { timezoneOf } from './timezone.ts'

type Edit = Input<'schedules.update'>

/** A schedule's task, as comparable text: what it does, with which tools, and where the result goes. */
const serialiseTask = ({ agent, prompt, workflow, route, authority }: SchedulePatch): string =>
  canonicalJson({ agent, prompt, workflow, route, toolLists: authority?.toolLists })

function editedTiming(row: ScheduleRow, { cron, timezone, every, at }: Edit): Timing {
  const { timing: old } = row
  if ([cron, every, at].some((field) => field !== undefined))
    return parseTiming({ cron, every, at, timezone: timezone ?? timezoneOf(row) })
  if (timezone === undefined) return old
  return parseTiming({ ...old, timezone })
}

/** A client that sends back the mask which it was shown means to keep that input. */
function editedInputs(given: Edit['inputs'], stored: Edit['inputs']): Edit['inputs'] {
  if (!given) return stored
  const inputs = Object.entries(given).map(([name, value]) => {
    if (value !== MASK) return [name, value]
    if (stored && Object.hasOwn(stored, name)) return [name, stored[name]]
    throw refuse('invalid_request', `inputs.${name}: There is no value to keep. Give the real one.`)
  })
  return Object.fromEntries(inputs)
}

function editedTask(row: ScheduleRow, edit: Edit, caller: Caller, config: Config): SchedulePatch {
  const { workspaceId } = row
  const keepsKind = edit.prompt === undefined && edit.workflow === undefined
  const workflow = keepsKind ? row.workflow?.name : edit.workflow
  const prompt = keepsKind && !row.workflow ? row.prompt : edit.prompt
  const inputs = editedInputs(edit.inputs, workflow === row.workflow?.name ? row.workflow?.inputs : undefined)
  const deliver = edit.deliver ?? undefined
  const workflows = workflowsIn(config, workspaceId)
  const task = { workflow, prompt, inputs, agent: edit.agent, deliver, overlap: edit.overlap ?? row.overlap }
  const mistakes = checkScheduleTask(task, workflows)
  if (mistakes.length > 0) throw refuseMistakes(mistakes)
  const badTarget = deliver && checkTarget(config, deliver, workspaceId)
  if (badTarget) throw refuse('invalid_request', `deliver: ${badTarget}`)

  const keepsRoute = edit.deliver === undefined && workflow === undefined
  const toolLists = edit.tools === undefined ? row.authority.toolLists : edit.tools ? [edit.tools] : []
  const named = workflow === undefined ? edit.agent : workflows.get(workflow)?.agent
  const agents = agentsOf(caller, config, workspaceId)
  return {
    agent: named === undefined ? row.agent : agentNamed(agents, named).name,
    prompt: prompt ?? '',
    workflow: workflow === undefined ? null : { name: workflow, inputs: inputs ?? {} },
    route: keepsRoute ? row.route : deliver ? routeTo(deliver) : { surface: 'schedule' },
    authority: { ...authorityOf(caller), policySurface: row.authority.policySurface, toolLists },
  }
}

function audienceAfterEdit(caller: Caller, row: ScheduleRow): SchedulePatch {
  if (row.source === 'tool')
    throw refuse(
      'conflict',
      'An agent made this schedule for someone, in their conversation. Change only its name, times and policies, or make your own.',
    )
  // A run recalls the memories of its audience, so a private schedule becomes private to the person it now runs as.
  const audience = isPrivate(row.audience) ? ownAudience(caller) : row.audience
  if (!audience)
    throw refuse(
      'forbidden',
      'This schedule is private to a person, so only a person may change what it does.',
    )
  return { audience, issuer: ownIssuer(caller) }
}

/** A run that has already started is not affected. */
export async function editSchedule(
  schedule: LockedSchedule,
  edit: Edit,
  caller: Caller,
  config: Config,
): Promise<void> {
  const { row, db } = schedule
  if (row.source === 'config' || row.source === 'heartbeat')
    throw refuse('conflict', 'This schedule comes from the config. Change it there, or pause it.')
  refuseIfEnded(row)
  const task = editedTask(row, edit, caller, config)
  const isRewritten = serialiseTask(task) !== serialiseTask(row)
  const timing = editedTiming(row, edit)
  const isRetimed = canonicalJson(timing) !== canonicalJson(row.timing)
  const due = isRetimed && firstDue(timing, await databaseTime(db))
  const { name = row.name, missed = row.missed, overlap = row.overlap, maxFailures = row.maxFailures } = edit
  await patchSchedule(schedule, {
    name,
    missed,
    overlap,
    maxFailures,
    timing,
    authority: row.authority,
    ...(isRewritten && { ...task, ...audienceAfterEdit(caller, row) }),
    lineage: { ...row.lineage, timezone: edit.timezone ?? timezoneOf(row) },
    ...(row.status === 'active' && due),
  })
  await auditSchedule(schedule, caller.principal, isRewritten ? 'rewritten' : 'updated')
}
