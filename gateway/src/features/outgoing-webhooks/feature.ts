import { Layer } from 'effect'
import type { Feature } from '../../core/feature.ts'
import type { DeliveryTargets } from '../outbox/targets.ts'
import { recordSubscribedEvents, sendApprovalRequested, sendTurnEnded } from './events.ts'
import { openWebhookTargets } from './sending.ts'

/** Tells applications when a turn ends or needs an approval, through the outbox. */
export const outgoingWebhooksFeature: Feature<never, DeliveryTargets> = {
  hooks: [recordSubscribedEvents, sendTurnEnded, sendApprovalRequested],
  services: { gateway: Layer.effectDiscard(openWebhookTargets) },
}
