import {
  agentsOfWorkflow,
  type Config,
  findAgent,
  type Output,
  type WorkflowConfig,
} from '@turnkeep/contracts'
import { Effect } from 'effect'
import { reachesAgent } from '../../access/authority.ts'
import { type Caller, workspaceOf } from '../../access/caller.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { actorOfCaller } from '../board/handlers.ts'
import { readItem } from '../board/views.ts'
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
    agentsOfWorkflow(workflow).every((agent) => reachesAgent(caller, agent)),
  )
}

export const workflowHandlers: Handlers<'workflows.list' | 'workflows.start'> = {
  'workflows.list': (caller, { workspace }) =>
    ActiveConfig.useSync(({ config }) => ({
      items: startableBy(caller, config, workspace).map(toWorkflow),
      next: null,
    })),

  'workflows.start': Effect.fnUntraced(function* (caller, { name, ...start }) {
    const { config } = yield* ActiveConfig
    return yield* transaction(async (tx) => {
      const { agent } = chooseWorkflow(new Map(startableBy(caller, config)), name)
      const actor = actorOfCaller(
        caller,
        findAgent(config, agent)?.workspace ?? caller.workspace,
        start.shared,
      )
      const { itemId: id, duplicate } = await startWorkflow(
        tx,
        { ...actor, ...start, workflow: name },
        config,
      )
      return { ...(await readItem(tx.db, { id, workspaceId: actor.workspaceId }, caller)), duplicate }
    })
  }),
}
