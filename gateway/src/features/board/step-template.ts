/** Placeholders are filled in one pass, so what an input or an output holds is never read as one. */
import type { GivenCall } from '@turnkeep/contracts'
import { PLACEHOLDER, quote, type ToolInput, type WorkflowInputs } from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import { Predicate } from 'effect'
import { refuse } from '../../access/refusal.ts'
import type { LockedItem } from './locked.ts'

type Json = ToolInput[string]

export interface Facts {
  inputs: WorkflowInputs
  outputs?: ReadonlyMap<string, string | null>
}

export function factsFor({ item, tasks }: LockedItem): Facts {
  return { inputs: item.inputs, outputs: new Map(tasks.map(({ key, output }) => [key, output])) }
}

function fieldOf(output: string, fields: readonly string[]): Json | undefined {
  const into = (value: unknown, field: string): unknown =>
    Predicate.isObjectOrArray(value) ? Object.entries(value).find(([key]) => key === field)?.[1] : undefined
  try {
    // A part of what JSON.parse gives is JSON.
    return fields.reduce(into, JSON.parse(output)) as Json | undefined
  } catch {
    return undefined
  }
}

function lookUp(path: string, { inputs, outputs }: Facts): Json {
  const [kind, name = '', , ...fields] = path.split('.')
  const whole = kind === 'inputs' ? inputs[name] : (outputs?.get(name) ?? undefined)
  const value = fields.length > 0 ? fieldOf(String(whole), fields) : whole
  if (value !== undefined) return value
  throw refuse(
    'invalid_request',
    `Nothing is at ${quote(path)}: the output of ${name} is not JSON with that field.`,
  )
}

export function fillText(template: string, facts: Facts): string {
  return template.replace(PLACEHOLDER, (_, path: string) => {
    const value = lookUp(path, facts)
    return typeof value === 'string' ? value : JSON.stringify(value)
  })
}

/** A text that is one placeholder and nothing else keeps its value's type. */
function fillValue(value: Json, facts: Facts): Json {
  if (Array.isArray(value)) return value.map((each) => fillValue(each, facts))
  if (typeof value !== 'string')
    return typeof value === 'object' && value !== null ? fillInput(value, facts) : value
  const [first] = value.matchAll(PLACEHOLDER)
  return first?.[0] === value ? lookUp(first[1] ?? '', facts) : fillText(value, facts)
}

export function fillInput(input: ToolInput, facts: Facts): ToolInput {
  return Object.fromEntries(Object.entries(input).map(([key, value]) => [key, fillValue(value, facts)]))
}

/** The tool that a workflow's approval step calls. No model is offered it. */
export const APPROVAL_TOOL = 'workflow_approval'

export function callOf(locked: LockedItem, { step }: TaskRow): GivenCall | undefined {
  if (step?.tool) return { tool: step.tool, input: fillInput(step.input ?? {}, factsFor(locked)) }
  if (!step?.approval) return undefined
  const { question, ...ask } = step.approval
  return { tool: APPROVAL_TOOL, input: { question: fillText(question, factsFor(locked)) }, ask }
}
