/** A schedule as its form holds it, and as the API takes it. */
import {
  type MissedPolicy,
  type OverlapPolicy,
  type Params,
  SCHEDULE_DEFAULTS,
  type Schedule,
  type TimingFields,
} from '@turnkeep/contracts'
import type { ItemOf } from '../api/hooks.ts'
import { READERS_ZONE } from './labels.tsx'

export type Workflow = ItemOf<'workflows.list'>

type TextField =
  | 'name'
  | 'agent'
  | 'prompt'
  | 'workflow'
  | 'cron'
  | 'timezone'
  | 'every'
  | 'at'
  | 'surface'
  | 'address'
  | 'tools'
  | 'maxFailures'

export interface ScheduleValues extends Record<TextField, string> {
  kind: 'cron' | 'every' | 'at'
  inputs: Record<string, string>
  missed: MissedPolicy
  overlap: OverlapPolicy
}

export const NEW_SCHEDULE: ScheduleValues = {
  ...SCHEDULE_DEFAULTS,
  name: '',
  agent: '',
  prompt: '',
  workflow: '',
  inputs: {},
  kind: 'cron',
  cron: '0 9 * * MON-FRI',
  timezone: READERS_ZONE,
  every: '1h',
  at: '',
  surface: '',
  address: '',
  tools: '',
  maxFailures: String(SCHEDULE_DEFAULTS.maxFailures),
}

/** As a `datetime-local` input holds it. */
function toLocal(at: string): string {
  const date = new Date(at)
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
}

export function valuesOf(schedule: Schedule): ScheduleValues {
  const { agent, prompt, workflow, timing, route, missed, overlap } = schedule
  const inputs = Object.entries(workflow?.inputs ?? {}).map(([name, value]) => [name, String(value)])
  return {
    ...NEW_SCHEDULE,
    agent,
    prompt,
    missed,
    overlap,
    timezone: schedule.timezone ?? READERS_ZONE,
    ...('cron' in timing && { kind: 'cron', ...timing }),
    ...('every' in timing && { kind: 'every', every: timing.every }),
    ...('at' in timing && { kind: 'at', at: toLocal(timing.at) }),
    ...(route.outbox && { surface: route.surface, address: route.address ?? '' }),
    name: schedule.name ?? '',
    workflow: workflow?.name ?? '',
    inputs: Object.fromEntries(inputs),
    tools: schedule.tools?.join(', ') ?? '',
    maxFailures: String(schedule.maxFailures),
  }
}

/** Null while it is not filled in. */
export function whenOf({ kind, cron, timezone, every, at }: ScheduleValues): TimingFields | null {
  if (kind === 'cron') return cron.trim() && timezone ? { cron, timezone } : null
  if (kind === 'every') return every.trim() ? { every, timezone } : null
  return Number.isNaN(Date.parse(at)) ? null : { at: new Date(at).toISOString(), timezone }
}

type Update = Omit<Params<'schedules.update'>, 'id'>

function jobOf({ agent, prompt, workflow, inputs }: ScheduleValues, workflows: Workflow[]): Update {
  if (!workflow) return { agent: agent || undefined, prompt }
  const declared = workflows.find(({ name }) => name === workflow)?.inputs
  const typed = Object.entries(inputs)
    .filter(([, text]) => text !== '')
    .map(([name, text]) => {
      // The server keeps a sensitive input whose mask comes back unchanged.
      const type = text === '[redacted]' ? 'string' : declared?.[name]?.type
      return [name, type === 'number' ? Number(text) : type === 'boolean' ? text === 'true' : text]
    })
  return { workflow, inputs: Object.fromEntries(typed) }
}

/** `when` and `job` each go whole or not at all, since their keys only mean something together. */
export function requestOf(
  values: ScheduleValues,
  workflows: Workflow[],
): Update & { when: TimingFields | null; job: Update } {
  const { surface, address, missed, workflow, overlap } = values
  const tools = values.tools.split(/[\s,，]+/).filter(Boolean)
  return {
    when: whenOf(values),
    job: jobOf(values, workflows),
    name: values.name.trim() || null,
    deliver: surface && !workflow ? { surface, address: address.trim() || undefined } : null,
    tools: tools.length > 0 ? tools : null,
    missed,
    overlap,
    maxFailures: Number(values.maxFailures),
  }
}
