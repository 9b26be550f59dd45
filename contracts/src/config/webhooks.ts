import { z } from 'zod'
import { type Mistake, quote, suggest } from '../mistakes.ts'
import { WebhookPath, WebhookTemplate } from '../webhook.ts'
import { Comparison } from './policy.ts'
import { checkTarget, DeliveryTarget, type SurfaceSections } from './surfaces.ts'
import { Count, listed, Name, numeric, Text } from './values.ts'

/** The same in the config and in the API. */
export const WebhookSettings = z.strictObject({
  agent: z.string().optional().describe('By default the first agent.'),
  verify: z.enum(['standard', 'github', 'bearer']).describe('How a request proves where it is from.'),
  filter: z.record(WebhookPath, Comparison).default({}).describe('By path. All must hold.'),
  prompt: WebhookTemplate.optional().describe('Without a placeholder, the whole payload follows it.'),
  thread: WebhookTemplate.optional().describe(
    'The key that picks the conversation. Without it, each is new.',
  ),
  service: Name.optional().describe('The service principal that its turns run as. By default its own name.'),
  deliver: DeliveryTarget.optional(),
  tools: listed(z.string().regex(/^[\w*?-]+$/, 'Write one tool’s name, with * or ? as wildcards'))
    .optional()
    .describe('Only these of the agent’s tools.'),
  maxBytes: numeric(z.int().min(1).max(4_194_304)).default(262_144),
  perMinute: Count.default(120).describe('Verified requests, on each gateway.'),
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
    .describe('Or a list, while one replaces another.'),
})
export type WebhookConfig = z.infer<typeof WebhookConfig>

export const Webhooks = z
  .record(
    Name.refine((name) => !z.guid().safeParse(name).success, 'A name cannot be a UUID'),
    WebhookConfig,
  )
  .default({})

/** Mistakes that show only beside the rest of the config. */
export function checkWebhook(sections: SurfaceSections, webhook: WebhookSettings): Mistake[] {
  const names = Object.keys(sections.agents)
  const { agent = names[0] ?? '', deliver } = webhook
  const workspace = names.includes(agent) ? sections.agents[agent]?.workspace : undefined
  if (workspace === undefined)
    return [{ path: ['agent'], message: `No agent is named ${quote(agent)}. ${suggest(agent, names)}` }]
  const message = deliver && checkTarget(sections, deliver, workspace)
  return message ? [{ path: ['deliver'], message }] : []
}

export function checkWebhooks(
  sections: SurfaceSections & { webhooks: Record<string, WebhookConfig> },
): Mistake[] {
  return Object.entries(sections.webhooks).flatMap(([name, webhook]) =>
    checkWebhook(sections, webhook).map(({ path, message }) => ({
      path: ['webhooks', name, ...path],
      message,
    })),
  )
}
