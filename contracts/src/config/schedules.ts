import { z } from 'zod'
import { check, type Mistake, quote, suggest } from '../mistakes.ts'
import {
  MissedPolicy,
  OverlapPolicy,
  SCHEDULE_DEFAULTS,
  ScheduleInputs,
  SchedulePrompt,
} from '../schedule.ts'
import { readTiming, whyNotCron, whyNotInterval, whyNotZone } from '../timing.ts'
import { inputTypes, type WorkflowConfig } from './board.ts'
import { checkTarget, DeliveryTarget, type SurfaceSections } from './surfaces.ts'
import { listed, Name, numeric, Text } from './values.ts'

function checkedText(findProblem: (text: string) => string | undefined): z.ZodType<string> {
  return Text.superRefine((text, context) => {
    const message = findProblem(text)
    if (message) context.addIssue(message)
  })
}

/** The settings that schedules and heartbeats share. */
const sharedSettings = {
  service: Name.optional().describe('The service principal that it runs as. By default its own name.'),
  deliver: DeliveryTarget.optional().describe('Where its replies go.'),
  tools: listed(z.string().min(1)).optional().describe('Names or wildcards that narrow the agent’s tools.'),
  maxFailures: numeric(z.int().min(1).max(1000))
    .default(SCHEDULE_DEFAULTS.maxFailures)
    .describe('Failed runs in a row that pause it.'),
}

export const ScheduleConfig = z
  .strictObject({
    agent: Name.optional().describe('By default the first agent.'),
    prompt: SchedulePrompt.optional(),
    workflow: Name.optional().describe('Started in place of a prompt.'),
    inputs: ScheduleInputs.optional(),
    cron: Text.optional(),
    timezone: Text.optional(),
    every: Text.optional(),
    at: Text.optional(),
    missed: MissedPolicy.default(SCHEDULE_DEFAULTS.missed),
    overlap: OverlapPolicy.default(SCHEDULE_DEFAULTS.overlap),
    ...sharedSettings,
  })
  .transform(({ cron, timezone, every, at, ...rest }, context) => {
    const timing = readTiming({ cron, timezone, every, at })
    if (timing.ok) return { ...rest, timezone, timing: timing.value }
    for (const mistake of timing.mistakes) context.addIssue({ code: 'custom', ...mistake })
    return z.NEVER
  })
export type ScheduleConfig = z.infer<typeof ScheduleConfig>

const TimeOfDay = Text.pipe(
  z.string().regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, 'Write a time of day like 09:00'),
).transform((time) => (time === '24:00' ? '00:00' : time))

const Days = listed(
  checkedText(
    (days) => whyNotCron(`0 0 * * ${days}`) && `${quote(days)} names no weekdays. Write them like MON-FRI.`,
  ),
).transform((days) => days.join(',') || '*')

export const HeartbeatConfig = z.strictObject({
  every: checkedText(whyNotInterval).default('30m'),
  timezone: checkedText(whyNotZone).optional().describe('For a heartbeat without `activeHours`.'),
  checklist: z.string().max(16_000).nullish().describe('What to check at each beat.'),
  activeHours: z
    .strictObject({
      from: TimeOfDay,
      to: TimeOfDay,
      days: Days.default('*'),
      timezone: checkedText(whyNotZone),
    })
    .optional(),
  ...sharedSettings,
})
export type HeartbeatConfig = z.infer<typeof HeartbeatConfig>

interface Sections extends SurfaceSections {
  schedules: Record<string, ScheduleConfig>
  heartbeats: Record<string, HeartbeatConfig>
  workflows: Record<string, WorkflowConfig>
}

type ScheduledWork = Pick<ScheduleConfig, 'agent' | 'prompt' | 'workflow' | 'inputs' | 'deliver' | 'overlap'>

/** Checks the prompt or workflow that a schedule starts. `workflows` are those that the schedule may name. */
export function checkScheduleTask(
  work: ScheduledWork,
  workflows: ReadonlyMap<string, WorkflowConfig>,
): Mistake[] {
  const { workflow: name, prompt, inputs } = work
  if ((name === undefined) === (prompt === undefined))
    return [{ path: ['prompt'], message: 'Give exactly one of "prompt" and "workflow".' }]
  if (name === undefined) return inputs ? [{ path: ['inputs'], message: 'This goes with "workflow".' }] : []
  const workflow = workflows.get(name)
  if (!workflow)
    return [
      {
        path: ['workflow'],
        message: `No workflow is named ${quote(name)}. ${suggest(name, [...workflows.keys()])}`,
      },
    ]
  const promptOnlyKey =
    work.overlap === 'replace' ? 'overlap' : (['agent', 'deliver'] as const).find((key) => work[key])
  if (promptOnlyKey) return [{ path: [promptOnlyKey], message: 'This goes only with "prompt".' }]
  const shape = Object.entries(workflow.inputs).map(([key, { type, default: given }]) => [
    key,
    given === undefined ? inputTypes[type] : inputTypes[type].optional(),
  ])
  const result = check(z.object({ inputs: z.strictObject(Object.fromEntries(shape)) }), {
    inputs: inputs ?? {},
  })
  return result.ok ? [] : result.mistakes
}

function checkEntry(sections: Sections, path: string[], agent: string, deliver?: DeliveryTarget): Mistake[] {
  const agents = Object.keys(sections.agents)
  const workspace = agents.includes(agent) ? sections.agents[agent]?.workspace : undefined
  if (workspace === undefined)
    return [{ path, message: `No agent is named ${quote(agent)}. ${suggest(agent, agents)}` }]
  const message = deliver && checkTarget(sections, deliver, workspace)
  return message ? [{ path: [...path, 'deliver'], message }] : []
}

export function checkSchedules(sections: Sections): Mistake[] {
  const [first = ''] = Object.keys(sections.agents)
  const workflows = new Map(Object.entries(sections.workflows))
  return [
    ...Object.entries(sections.schedules).flatMap(([name, entry]) =>
      checkScheduleTask(entry, workflows).map(({ path, message }) => ({
        path: ['schedules', name, ...path],
        message,
      })),
    ),
    ...Object.entries(sections.schedules).flatMap(([name, { agent = first, deliver }]) =>
      checkEntry(sections, ['schedules', name], agent, deliver),
    ),
    ...Object.entries(sections.heartbeats).flatMap(([agent, { deliver }]) =>
      checkEntry(sections, ['heartbeats', agent], agent, deliver),
    ),
  ]
}
