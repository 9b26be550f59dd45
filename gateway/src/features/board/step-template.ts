/**
 * Fills the placeholders of a workflow's step from the workflow's inputs and the outputs of earlier steps. This is one
 * pass, so text in an input or an output is never itself read as a placeholder.
 */
import type { GivenCall } from '@turnkeep/contracts'
import {
  findJsonExcess,
  PLACEHOLDER,
  parseKeepingDigits,
  placeholdersIn,
  quote,
  type ToolInput,
  type WorkflowInputs,
} from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import { Predicate } from 'effect'
import { refuse } from '../../access/refusal.ts'
import type { LockedItem } from './locked-item.ts'

type Json = ToolInput[string]

export interface TemplateValues {
  inputs: WorkflowInputs
  outputs?: ReadonlyMap<string, string | null>
}

export function templateValuesOf({ item, tasks }: LockedItem): TemplateValues {
  return { inputs: item.inputs, outputs: new Map(tasks.map(({ key, output }) => [key, output])) }
}

function fieldOf(output: string, fields: readonly string[]): Json | undefined {
  const readField = (value: unknown, field: string): unknown =>
    Predicate.isObjectOrArray(value) ? Object.entries(value).find(([key]) => key === field)?.[1] : undefined
  if (findJsonExcess(output)) return undefined
  try {
    // A part of what JSON.parse gives is JSON.
    return fields.reduce<unknown>(readField, parseKeepingDigits(output)) as Json | undefined
  } catch {
    return undefined
  }
}

function lookUp(path: string, { inputs, outputs }: TemplateValues): Json {
  const [kind, name = '', , ...fields] = path.split('.')
  const whole = kind === 'inputs' ? inputs[name] : (outputs?.get(name) ?? undefined)
  const value = fields.length > 0 ? fieldOf(String(whole), fields) : whole
  if (value !== undefined) return value
  throw refuse(
    'invalid_request',
    `Nothing is at ${quote(path)}: the output of ${name} is not JSON with that field.`,
  )
}

export function fillText(template: string, values: TemplateValues): string {
  return template.replace(PLACEHOLDER, (_, path: string) => {
    const value = lookUp(path, values)
    return typeof value === 'string' ? value : JSON.stringify(value)
  })
}

/** A string that consists of a single placeholder is replaced by the value itself, so that a number stays a number. */
function fillValue(value: Json, values: TemplateValues): Json {
  if (Array.isArray(value)) return value.map((each) => fillValue(each, values))
  if (typeof value !== 'string')
    return typeof value === 'object' && value !== null ? fillInput(value, values) : value
  const [first] = value.matchAll(PLACEHOLDER)
  return first?.[0] === value ? lookUp(first[1] ?? '', values) : fillText(value, values)
}

export function fillInput(input: ToolInput, values: TemplateValues): ToolInput {
  return Object.fromEntries(Object.entries(input).map(([key, value]) => [key, fillValue(value, values)]))
}

/** A shorter sensitive value would turn up in other steps' results by chance, so it is masked only as a whole field. */
const MIN_SOUGHT_CHARACTERS = 6

/** The names, in lower case, of the innermost fields whose templates name one of these inputs. */
function fieldsUsing(value: Json, inputs: readonly string[], field = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => fieldsUsing(each, inputs, field))
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, each]) => fieldsUsing(each, inputs, key.toLowerCase()))
  const paths = placeholdersIn(value)
  return inputs.some((name) => paths.includes(`inputs.${name}`)) ? [field] : []
}

/** The tool that a workflow's approval step calls. No model is offered it. */
export const APPROVAL_TOOL = 'workflow_approval'

/** The tool call that a tool step or an approval step makes, without a model. Undefined for any other task. */
export function toolCallOf(locked: LockedItem, { step }: TaskRow): GivenCall | undefined {
  if (step?.tool) {
    const { tool, input = {}, sensitiveInputs } = step
    const sensitive = sensitiveInputs && {
      fields: fieldsUsing(input, sensitiveInputs),
      values: sensitiveInputs
        .map((name) => String(locked.item.inputs[name]))
        .filter(({ length }) => length >= MIN_SOUGHT_CHARACTERS),
    }
    return { tool, input: fillInput(input, templateValuesOf(locked)), sensitive }
  }
  if (!step?.approval) return undefined
  const { question, ...ask } = step.approval
  return { tool: APPROVAL_TOOL, input: { question: fillText(question, templateValuesOf(locked)) }, ask }
}
