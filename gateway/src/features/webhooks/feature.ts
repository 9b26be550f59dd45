import type { Feature } from '../../core/feature.ts'
import type { Precedence } from '../config-precedence/feature.ts'
import { configSummarising, shortHash } from '../config-precedence/feature.ts'
import { webhookHandlers } from './handlers.ts'
import { configuredWebhooks } from './registry.ts'
import { createWebhookRoutes, startArrivalSweep } from './route.ts'

/** Takes signed requests from other systems, and starts a turn or a workflow for each. */
export const webhooksFeature: Feature<keyof typeof webhookHandlers, Precedence> = {
  handlers: webhookHandlers,
  routes: createWebhookRoutes,
  hooks: [
    configSummarising.on((config) =>
      Object.fromEntries(configuredWebhooks(config).map((webhook) => [webhook.id, shortHash(webhook)])),
    ),
  ],
  workers: { gateway: [startArrivalSweep] },
}
