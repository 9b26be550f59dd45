/** The config of a chaos run. Both workspaces have the same agents and webhooks, under names of their own. */
import { configFor } from '../rig/config.ts'
import { WORKSPACES, type Workspace } from './observations.ts'
import type { World } from './world.ts'

export const WEBHOOK_SECRET = 'the-webhook-secret-of-the-run'
export const CONFIGURED_SCHEDULE = { name: 'round', everyMs: 3000 }

export const helperOf = (workspace: Workspace) => `helper-${workspace}`
/** An agent that can be paused without holding up the others' clients. */
export const pausableOf = (workspace: Workspace) => `pausable-${workspace}`

const inEachWorkspace = (entry: (workspace: Workspace) => object) =>
  Object.assign({}, ...WORKSPACES.map(entry))

/** Each edition changes the instructions, a tool and the chat surface, which therefore connects anew. */
export function configOf(
  { model, tools, chat, receiverUrl }: World,
  schedulePrompt: string,
  edition: number,
) {
  const agent = (workspace: Workspace) => ({
    workspace,
    instructions: `You serve the workspace ${workspace}, in edition ${edition}.`,
    queueMode: 'followup',
    tools: { allow: ['pay', 'ship', 'delegate'], ask: ['refund'] },
  })
  const { name, everyMs } = CONFIGURED_SCHEDULE
  return configFor(model, {
    agents: inEachWorkspace((workspace) => ({
      [helperOf(workspace)]: agent(workspace),
      [pausableOf(workspace)]: agent(workspace),
    })),
    tools: {
      pay: tools.tool('pay', { description: `Pays, in edition ${edition}.` }),
      refund: tools.tool('refund'),
      ship: tools.tool('ship'),
    },
    surfaces: {
      chat: chat.config({
        allow: { users: ['*'] },
        messagesPerMinute: 1000 + edition,
        delivery: { backoff: '200ms' },
      }),
    },
    webhooks: inEachWorkspace((workspace) => ({
      [workspace]: {
        agent: helperOf(workspace),
        verify: 'bearer',
        secret: WEBHOOK_SECRET,
        thread: '{{ payload.thread }}',
        prompt: '{{ payload.text }}',
        requestsPerMinute: 100_000,
      },
    })),
    outgoingWebhooks: inEachWorkspace((workspace) => ({
      [workspace]: { workspace, url: `${receiverUrl}/${workspace}`, secret: WEBHOOK_SECRET },
    })),
    schedules: { [name]: { every: `${everyMs / 1000}s`, prompt: schedulePrompt } },
    // All the clients of a workspace share one token.
    limits: { requestsPerMinute: 100_000 },
  })
}
