import { z } from 'zod'
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { DeliverySettings } from './surface-settings.ts'
import { Count, Headers, HttpUrl, listed, Name, Text } from './values.ts'
import { WebhookSecret } from './webhooks.ts'

export const WebhookEvent = z.enum(['turn.ended', 'approval.requested'])
export type WebhookEvent = z.infer<typeof WebhookEvent>

export const OutgoingWebhookConfig = z.strictObject({
  url: HttpUrl,
  secret: Text.pipe(WebhookSecret).describe('Signs each request, as Standard Webhooks has it.'),
  app: Text.pipe(z.string().min(1))
    .optional()
    .describe(
      'The name of an app token, whose conversations it is told of. Without it, only those that all of the workspace may see.',
    ),
  events: listed(WebhookEvent).default([...WebhookEvent.options]),
  agents: listed(Name).optional().describe('By default all of its workspace.'),
  workspace: Name.optional().describe('By default that of its first agent, else of the default agent.'),
  headers: Headers,
  // Enough tries to outlast `expires`, as an application may be down for hours.
  delivery: DeliverySettings.extend({
    tries: Count.default(300).describe('Failures that make a dead letter.'),
  }).prefault({}),
})
export type OutgoingWebhookConfig = z.infer<typeof OutgoingWebhookConfig>

interface Sections {
  agents: Record<string, { workspace: string }>
  outgoingWebhooks: Record<string, OutgoingWebhookConfig>
}

export function workspaceOfWebhook({ agents }: Sections, webhook: OutgoingWebhookConfig): string {
  const [first = ''] = webhook.agents ?? Object.keys(agents)
  return webhook.workspace ?? agents[first]?.workspace ?? ''
}

export function checkOutgoingWebhooks(sections: Sections): Mistake[] {
  const agents = Object.entries(sections.agents)
  const workspaces = [...new Set(agents.map(([, { workspace }]) => workspace))]
  return Object.entries(sections.outgoingWebhooks).flatMap(([name, webhook]) => {
    const at = (...path: (string | number)[]): Mistake['path'] => ['outgoingWebhooks', name, ...path]
    if (webhook.workspace !== undefined && !workspaces.includes(webhook.workspace))
      return {
        path: at('workspace'),
        message: `No agent is in this workspace. ${suggest(webhook.workspace, workspaces)}`,
      }
    const workspace = workspaceOfWebhook(sections, webhook)
    const known = agents
      .filter(([, agent]) => workspace === '' || agent.workspace === workspace)
      .map(([agent]) => agent)
    return (webhook.agents ?? []).flatMap((agent, index) =>
      known.includes(agent)
        ? []
        : {
            path: at('agents', index),
            message: `Its workspace has no agent named ${quote(agent)}. ${suggest(agent, known)}`,
          },
    )
  })
}
