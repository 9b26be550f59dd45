import { z } from 'zod'
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { WebhookPath, WebhookTemplate } from '../webhook.ts'
import type { WorkflowConfig } from './board.ts'
import { Comparison } from './policy.ts'
import { checkTarget, DeliveryTarget, type SurfaceSections } from './surfaces.ts'
import { Count, listed, Name, numeric, Text } from './values.ts'

/** A webhook's settings, which are the same in the config and in the API. */
export const WebhookSettings = z.strictObject({
  agent: z.string().optional().describe('By default its workflow’s, else the first agent.'),
  verify: z.enum(['standard', 'github', 'bearer']).describe('How a request proves where it is from.'),
  filter: z.record(WebhookPath, Comparison).default({}).describe('By path. All must hold.'),
  prompt: WebhookTemplate.optional().describe('Without a placeholder, the whole payload follows it.'),
  thread: WebhookTemplate.optional().describe(
    'The key that picks the conversation. Without it, each is new.',
  ),
  workflow: Name.optional().describe('Started in place of a turn.'),
  inputs: z.record(Name, Text.pipe(WebhookTemplate)).optional().describe('The workflow’s, as templates.'),
  service: Name.optional().describe('The service principal that its turns run as. By default its own name.'),
  deliver: DeliveryTarget.optional(),
  tools: listed(z.string().regex(/^[\w*?-]+$/, 'Write one tool’s name, with * or ? as wildcards'))
    .optional()
    .describe('Only these of the agent’s tools.'),
  maxBytes: numeric(z.int().min(1).max(4_194_304)).default(262_144),
  requestsPerMinute: Count.default(120).describe('Verified requests, on each gateway.'),
})
export type WebhookSettings = z.infer<typeof WebhookSettings>

export const WebhookSecret = z
  .string()
  .min(16, 'A secret needs 16 characters or more')
  .max(1000)
  .regex(/^[\x21-\x7e]*$/, 'A secret is ASCII with no spaces')
  .regex(
    /^(?!whsec_)|^whsec_[A-Za-z0-9+/]{22,}={0,2}$/,
    'What follows "whsec_" must be 16 bytes or more in base64',
  )

export const WebhookConfig = WebhookSettings.extend({
  secret: listed(Text.pipe(WebhookSecret))
    .refine((secrets) => secrets.length > 0, 'Give a secret')
    // `findSecrets` recognises a secret by its key, so each one is put under the key `secret`.
    .transform((secrets) => secrets.map((secret) => ({ secret })))
    .describe('Or a list, while one replaces another.'),
})
export type WebhookConfig = z.infer<typeof WebhookConfig>

export const Webhooks = z
  .record(
    Name.refine((name) => !z.guid().safeParse(name).success, 'A name cannot be a UUID'),
    WebhookConfig,
  )
  .default({})

interface Sections extends SurfaceSections {
  workflows: Record<string, WorkflowConfig>
}

export function agentOfWebhook(
  { agents, workflows }: Sections,
  { agent, workflow = '' }: WebhookSettings,
): string {
  return agent ?? workflows[workflow]?.agent ?? Object.keys(agents)[0] ?? ''
}

function checkWorkflow({ workflows }: Sections, webhook: WebhookSettings, agent: string): Mistake[] {
  const { workflow: name, inputs } = webhook
  if (name === undefined) return inputs ? [{ path: ['inputs'], message: 'This goes with "workflow".' }] : []
  const own = Object.keys(workflows).filter((each) => workflows[each]?.agent === agent)
  const declared = own.includes(name) ? workflows[name]?.inputs : undefined
  if (!declared) {
    const message = `The agent ${quote(agent)} has no workflow named ${quote(name)}. ${suggest(name, own)}`
    return [{ path: ['workflow'], message }]
  }
  const [known, given] = [Object.keys(declared), Object.keys(inputs ?? {})]
  return [
    ...(['prompt', 'thread', 'deliver'] as const)
      .filter((key) => webhook[key] !== undefined)
      .map((key) => ({ path: [key], message: 'This does not go with "workflow".' })),
    ...given
      .filter((key) => !known.includes(key))
      .map((key) => ({
        path: ['inputs', key],
        message: `The workflow has no such input. ${suggest(key, known)}`,
      })),
    ...known
      .filter((key) => !given.includes(key) && declared[key]?.default === undefined)
      .map((key) => ({ path: ['inputs', key], message: 'This is required.' })),
  ]
}

/** Checks a webhook's references to agents, surfaces and workflows. */
export function checkWebhook(sections: Sections, webhook: WebhookSettings): Mistake[] {
  const names = Object.keys(sections.agents)
  const [agent, { deliver }] = [agentOfWebhook(sections, webhook), webhook]
  const workspace = names.includes(agent) ? sections.agents[agent]?.workspace : undefined
  if (workspace === undefined)
    return [{ path: ['agent'], message: `No agent is named ${quote(agent)}. ${suggest(agent, names)}` }]
  const message = deliver && checkTarget(sections, deliver, workspace)
  return message ? [{ path: ['deliver'], message }] : checkWorkflow(sections, webhook, agent)
}

export function checkWebhooks(sections: Sections & { webhooks: Record<string, WebhookConfig> }): Mistake[] {
  return Object.entries(sections.webhooks).flatMap(([name, webhook]) =>
    checkWebhook(sections, webhook).map(({ path, message }) => ({
      path: ['webhooks', name, ...path],
      message,
    })),
  )
}
