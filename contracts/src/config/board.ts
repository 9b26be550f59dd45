import { z } from 'zod'
import { findCycle, MAX_TASKS } from '../board.ts'
import { isLongInteger } from '../json.ts'
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { Who } from './policy.ts'
import { Count, Duration, Flag, listed, Name, numeric, shorthand, Text } from './values.ts'

export const BoardConfig = z.strictObject({
  maxRunning: Count.default(8).describe('Tasks in progress at a time.'),
  maxOpenItems: Count.default(500).describe('For each principal.'),
  taskTimeout: Duration.prefault('2h').describe('How long one run of a task may take, with its waits.'),
  retryDelay: Duration.prefault('10s').describe('Before a task’s first retry. It doubles each time.'),
})
export type BoardConfig = z.infer<typeof BoardConfig>

const InputValue = z.union([z.string(), z.number(), z.boolean()])
export type WorkflowInputs = Record<string, z.infer<typeof InputValue>>

/** The schema for each type of workflow input. Each also accepts text, because webhooks and schedules give text. */
export const inputTypes = {
  string: Text.pipe(z.string().max(20_000)),
  number: numeric(
    z
      .number()
      .refine(
        (number) => !isLongInteger(String(number)),
        'A number of this length would be rounded. Give the input the type string',
      ),
  ),
  boolean: Flag,
}

const WorkflowInput = shorthand(
  (type) => ({ type: type ?? undefined }),
  z
    .strictObject({
      type: z.enum(['string', 'number', 'boolean']).default('string'),
      description: z.string().default(''),
      default: InputValue.optional(),
      sensitive: Flag.optional().describe(
        'Only tools get its value. By default, if it goes into a sensitive field.',
      ),
    })
    .refine(
      (input) => input.default === undefined || inputTypes[input.type].safeParse(input.default).success,
      {
        path: ['default'],
        message: 'This is not of the input’s type',
      },
    ),
)

const ApprovalStep = shorthand(
  (question) => ({ question }),
  z.strictObject({
    question: z.string().min(1),
    approvers: listed(Who).default(['admin', 'operator']),
    expires: Duration.prefault('24h'),
    selfApproval: Flag.default(true),
  }),
)

const Step = z
  .strictObject({
    title: z.string().optional(),
    needs: listed(Name).default([]),
    agent: Name.optional().describe(
      'Answers the prompt, or lends its policy to the call. By default the workflow’s.',
    ),
    prompt: z.string().min(1).optional(),
    tool: z.string().min(1).optional(),
    input: z.record(z.string(), z.json()).optional(),
    approval: ApprovalStep.optional(),
    retries: numeric(z.int().min(0).max(9)).default(0),
    timeout: Duration.optional(),
  })
  .refine(
    ({ prompt, tool, approval }) => [prompt, tool, approval].filter(Boolean).length === 1,
    'A step has exactly one of "prompt", "tool" and "approval"',
  )
  .refine(({ tool, input }) => tool || !input, { path: ['input'], message: 'This goes with "tool"' })
export type WorkflowStep = z.infer<typeof Step> & {
  /** Only in a work item's copy of a tool step: the workflow's sensitive inputs when the item was made. */
  sensitiveInputs?: string[]
}

export const WorkflowConfig = z.strictObject({
  agent: Name.describe('Owns its items, which are in that agent’s workspace.'),
  description: z.string().default(''),
  title: z.string().min(1).optional(),
  inputs: z.record(Name, WorkflowInput).default({}),
  criteria: listed(z.string().min(1))
    .refine((all) => all.length <= 20, 'Give up to 20')
    .default([]),
  steps: z
    .record(Name, Step)
    .refine(
      (steps) => Object.keys(steps).length > 0 && Object.keys(steps).length <= MAX_TASKS,
      `Give from 1 to ${MAX_TASKS} steps`,
    ),
})
export type WorkflowConfig = z.infer<typeof WorkflowConfig>

export const PLACEHOLDER = /\{\{\s*([^{}]*?)\s*\}\}/g

/** The paths of all `{{ placeholders }}` in a value's strings, at any depth. */
export function placeholdersIn(value: unknown): string[] {
  if (typeof value === 'string') return [...value.matchAll(PLACEHOLDER)].map(([, path = '']) => path)
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(placeholdersIn) : []
}

export function agentsOfWorkflow({ agent, steps }: WorkflowConfig): string[] {
  return [...new Set([agent, ...Object.values(steps).flatMap((step) => step.agent ?? [])])]
}

function checkPlaceholders(value: unknown, inputs: string[], earlier: string[]): string[] {
  const known = [...inputs.map((name) => `inputs.${name}`), ...earlier.map((key) => `steps.${key}.output`)]
  const isKnown = (path: string): boolean =>
    known.some((name) => path === name || (name.startsWith('steps.') && path.startsWith(`${name}.`)))
  return placeholdersIn(value)
    .filter((path) => !isKnown(path))
    .map(
      (path) =>
        `${quote(path)} is no input, nor the output of a step that this needs. ${suggest(path, known)}`,
    )
}

function checkWorkflow(workflow: WorkflowConfig, agents: Record<string, { workspace: string }>): Mistake[] {
  const mistakes: Mistake[] = []
  const addMistakes = (path: Mistake['path'], messages: string[]): void =>
    void mistakes.push(...messages.map((message) => ({ path, message })))
  const unknownNames = (what: string, names: string[], known: string[]): string[] =>
    names
      .filter((name) => !known.includes(name))
      .map((name) => `${what} ${quote(name)}. ${suggest(name, known)}`)

  const inputs = Object.keys(workflow.inputs)
  const needs = new Map(Object.entries(workflow.steps).map(([key, step]) => [key, step.needs]))
  const agentsInWorkspace = Object.keys(agents).filter(
    (name) => agents[name]?.workspace === agents[workflow.agent]?.workspace,
  )
  addMistakes(['agent'], unknownNames('No agent is named', [workflow.agent], Object.keys(agents)))
  addMistakes(['title'], checkPlaceholders(workflow.title, inputs, []))
  addMistakes(['criteria'], checkPlaceholders(workflow.criteria, inputs, []))
  for (const [key, step] of Object.entries(workflow.steps)) {
    const earlier = new Set(step.needs)
    for (const each of earlier) for (const next of needs.get(each) ?? []) earlier.add(next)
    addMistakes(['steps', key, 'needs'], unknownNames('No step is named', step.needs, [...needs.keys()]))
    addMistakes(
      ['steps', key, 'agent'],
      unknownNames('Its workspace has no agent named', step.agent ? [step.agent] : [], agentsInWorkspace),
    )
    addMistakes(['steps', key, 'title'], checkPlaceholders(step.title, inputs, []))
    for (const field of ['prompt', 'input', 'approval'] as const)
      addMistakes(['steps', key, field], checkPlaceholders(step[field], inputs, [...earlier]))
  }
  const cycle = findCycle(needs)
  if (cycle) addMistakes(['steps'], [`These steps need each other: ${cycle.join(' → ')}.`])
  return mistakes
}

export function checkWorkflows(sections: {
  workflows: Record<string, WorkflowConfig>
  agents: Record<string, { workspace: string }>
}): Mistake[] {
  return Object.entries(sections.workflows).flatMap(([name, workflow]) =>
    checkWorkflow(workflow, sections.agents).map(({ path, message }) => ({
      path: ['workflows', name, ...path],
      message,
    })),
  )
}
