/** A workflow is only a template: starting one makes a work item, which keeps its steps as they were. */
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
import { type Actor, checkAgents } from '../board/actor.ts'
import { type CreatedItem, createItem } from '../board/items.ts'
import { fillText } from '../board/step-template.ts'

const LONGEST_TITLE = 200

export interface Start extends Actor {
  workflow: string
  inputs: Record<string, unknown>

  /** A repeat with the same key, principal and workflow makes nothing new. */
  key?: string | undefined
  shared?: boolean | undefined
}

/** With null, those of every workspace. */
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

function readInputs({ inputs }: WorkflowConfig, given: Start['inputs']): WorkflowInputs {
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

/** It locks no existing conversation, and refuses before it writes. */
export async function startWorkflow(tx: Transaction, start: Start, config: Config): Promise<CreatedItem> {
  const { workflow: name, inputs: given, key, shared, ...actor } = start

  const workflow = chooseWorkflow(workflowsIn(config, actor.workspaceId), name)
  const inputs = readInputs(workflow, given)
  await checkAgents(tx.db, config, actor, [workflow.agent])
  const titled = (template: string): string => fillText(template, { inputs }).slice(0, LONGEST_TITLE)
  return createItem(tx, config, actor, {
    key,
    shared,
    title: titled(workflow.title ?? name),
    description: workflow.description,
    criteria: workflow.criteria.map((text) => fillText(text, { inputs })),
    workflow: { name, agent: workflow.agent, inputs },
    tasks: Object.entries(workflow.steps).map(([stepKey, step]) => ({
      key: stepKey,
      title: titled(step.title ?? stepKey),
      description: step.prompt ?? step.approval?.question ?? `Calls ${step.tool}.`,
      agent: step.agent ?? workflow.agent,
      dependsOn: step.needs,
      retries: step.retries,
      step,
    })),
  })
}
