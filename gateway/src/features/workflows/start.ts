/**
 * A workflow is a template. Starting one creates a work item with a copy of its steps, so a later change to the config
 * does not affect that item.
 */
import {
  type Config,
  check,
  findAgent,
  inputTypes,
  quote,
  suggest,
  type WorkflowConfig,
  type WorkflowInputs,
} from '@turnkeep/contracts'
import { z } from 'zod'
import { refuse } from '../../access/refusal.ts'
import type { Transaction } from '../../core/database/store.ts'
import { type Actor, checkAgentsAreCallable } from '../board/actor.ts'
import { type CreatedItem, createItem } from '../board/items.ts'
import { fillText } from '../board/step-template.ts'
import { maskStep, maskTemplate, sensitiveInputsOf } from './sensitive.ts'

const MAX_TITLE_CHARACTERS = 200

export interface WorkflowStart extends Actor {
  workflow: string
  inputs: Record<string, unknown>
  /** An idempotency key: a repeat with the same key, principal and workflow returns the existing item. */
  key?: string | undefined
  shared?: boolean | undefined
}

/** The workflows of one workspace, or of all workspaces if `workspaceId` is null. */
export function workflowsIn(config: Config, workspaceId: string | null): Map<string, WorkflowConfig> {
  const all = Object.entries(config.workflows)
  return new Map(
    all.filter(
      ([, { agent }]) => workspaceId === null || findAgent(config, agent)?.workspace === workspaceId,
    ),
  )
}

export function chooseWorkflow(workflows: ReadonlyMap<string, WorkflowConfig>, name: string): WorkflowConfig {
  const workflow = workflows.get(name)
  if (workflow) return workflow
  throw refuse('not_found', `No workflow is named ${quote(name)}. ${suggest(name, [...workflows.keys()])}`)
}

function readInputs({ inputs }: WorkflowConfig, given: WorkflowStart['inputs']): WorkflowInputs {
  const declared = Object.entries(inputs)
  const schema = z.strictObject(
    Object.fromEntries(declared.map(([name, { type }]) => [name, inputTypes[type]])),
  )
  const result = check(schema, {
    ...Object.fromEntries(declared.map(([name, input]) => [name, input.default])),
    ...given,
  })
  if (result.ok) return result.value
  throw refuse(
    'invalid_request',
    result.mistakes.map(({ path, message }) => `inputs.${path.join('.')}: ${message}`).join(' '),
  )
}

/** Locks no existing conversation, and throws any refusal before its first write. */
export async function startWorkflow(
  tx: Transaction,
  start: WorkflowStart,
  config: Config,
): Promise<CreatedItem> {
  const { workflow: name, inputs: given, key, shared, ...actor } = start

  const workflow = chooseWorkflow(workflowsIn(config, actor.workspaceId), name)
  const inputs = readInputs(workflow, given)
  await checkAgentsAreCallable(tx.db, config, actor, [workflow.agent])
  const sensitiveInputs = sensitiveInputsOf(config, workflow)
  const fill = (template: string): string => fillText(maskTemplate(template, sensitiveInputs), { inputs })
  const fillTitle = (template: string): string => fill(template).slice(0, MAX_TITLE_CHARACTERS)
  return createItem(tx, config, actor, {
    key,
    shared,
    title: fillTitle(workflow.title ?? name),
    description: workflow.description,
    criteria: workflow.criteria.map(fill),
    workflow: { name, agent: workflow.agent, inputs },
    tasks: Object.entries(workflow.steps).map(([stepKey, step]) => ({
      key: stepKey,
      title: fillTitle(step.title ?? stepKey),
      description: step.prompt ?? step.approval?.question ?? `Calls ${step.tool}.`,
      agent: step.agent ?? workflow.agent,
      dependsOn: step.needs,
      retries: step.retries,
      step: maskStep(step, sensitiveInputs),
    })),
  })
}
