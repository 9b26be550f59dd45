import {
  agentsOfWorkflow,
  type Config,
  findAgent,
  type Output,
  type WorkflowConfig,
} from '@turnkeep/contracts'
import { Effect } from 'effect'
import { type Caller, workspaceOf } from '../access/caller.ts'
import type { Handlers } from '../api/handler.ts'
import { actorOf } from '../board/handlers.ts'
import { readItem } from '../board/views.ts'
import { Self } from '../node/self.ts'
import { transaction } from '../store.ts'
import { chooseWorkflow, startWorkflow, workflowsIn } from './start.ts'

export function toWorkflow([name, { description, inputs, steps }]: [
  string,
  WorkflowConfig,
]): Output<'workflows.list'>['items'][number] {
  const described = Object.entries(inputs).map(([key, { default: fallback, ...input }]) => [
    key,
    { ...input, required: fallback === undefined },
  ])
  return { name, description, inputs: Object.fromEntries(described), steps: Object.keys(steps) }
}

function startableBy(caller: Caller, config: Config, workspace?: string): [string, WorkflowConfig][] {
  return [...workflowsIn(config, workspaceOf(caller, workspace))].filter(([, workflow]) =>
    agentsOfWorkflow(workflow).every((agent) => caller.agents?.includes(agent) ?? true),
  )
}

export const workflowHandlers: Handlers<'workflows.list' | 'workflows.start'> = {
  'workflows.list': (caller, { workspace }) =>
    Self.useSync(({ config }) => ({
      items: startableBy(caller, config, workspace).map(toWorkflow),
      next: null,
    })),

  'workflows.start': Effect.fnUntraced(function* (caller, { name, ...start }) {
    const { config } = yield* Self
    return yield* transaction(async (unit) => {
      const { agent } = chooseWorkflow(new Map(startableBy(caller, config)), name)
      const actor = actorOf(caller, findAgent(config, agent)?.workspace ?? caller.workspace, start.shared)
      const { itemId: id, duplicate } = await startWorkflow(
        unit,
        { ...actor, ...start, workflow: name },
        config,
      )
      return { ...(await readItem(unit.tx, { id, workspaceId: actor.workspaceId })), duplicate }
    })
  }),
}
