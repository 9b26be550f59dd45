import { z } from 'zod'
import { Name } from '../config/values.ts'
import { WebhookSecret, WebhookSettings } from '../config/webhooks.ts'
import { admins, Id, inWorkspace, listOf, type Operation, paging, staff } from './operation.ts'

export const Webhook = WebhookSettings.extend({
  id: z.string().describe('For one in the config, its name.'),
  workspace: z.string(),
  name: z.string(),
  agent: z.string(),
  source: z.enum(['config', 'api']),
  url: z.string().describe('Only a path, unless the config has a `publicUrl`.'),
})
export type Webhook = z.infer<typeof Webhook>

const WebhookWithSecret = Webhook.extend({ secret: z.string().describe('Shown this once.') })

/** A verified request to a webhook, and what came of it. */
export const Arrival = z.object({
  deliveryId: z.string(),
  status: z.enum(['accepted', 'filtered']),
  conversationId: z.uuid().nullable(),
  turnId: z.uuid().nullable(),
  itemId: z.uuid().nullable().describe('The work item, if it started a workflow.'),
  repeats: z.int().describe('How often it came again.'),
  createdAt: z.iso.datetime(),
})
export type Arrival = z.infer<typeof Arrival>

const secret = WebhookSecret.optional().describe('By default Turnkeep makes one.')

export const webhookOperations = {
  'webhooks.create': {
    summary: 'Create a webhook',
    method: 'POST',
    path: '/webhooks',
    status: 201,
    roles: admins,
    input: WebhookSettings.extend({ name: Name, secret }),
    output: WebhookWithSecret,
  },
  'webhooks.list': {
    summary: 'List webhooks, those of the config first',
    method: 'GET',
    path: '/webhooks',
    roles: staff,
    input: z.strictObject({ ...inWorkspace, ...paging }),
    output: listOf(Webhook),
  },
  'webhooks.get': {
    summary: 'Read a webhook',
    method: 'GET',
    path: '/webhooks/{id}',
    roles: staff,
    input: z.strictObject({ id: Id }),
    output: Webhook,
  },
  'webhooks.rotate': {
    summary: 'Replace a webhook’s secret',
    method: 'POST',
    path: '/webhooks/{id}/rotate',
    roles: admins,
    input: z.strictObject({ id: Id, secret }),
    output: WebhookWithSecret,
  },
  'webhooks.remove': {
    summary: 'Remove a webhook',
    method: 'DELETE',
    path: '/webhooks/{id}',
    roles: admins,
    input: z.strictObject({ id: Id }),
    output: Webhook,
  },
  'webhooks.arrivals': {
    summary: 'List what a webhook received, newest first',
    method: 'GET',
    path: '/webhooks/{id}/arrivals',
    roles: staff,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(Arrival),
  },
} as const satisfies Record<string, Operation>
