import type { Feature } from '../../core/feature.ts'
import { keepCardsCurrent, postCards, remindApprovers } from './approval-cards.ts'
import { askOnSurfaces, askToConnect, reportUndeliveredLink, sendNewLink } from './connection-asks.ts'
import { startDeliveryWorker } from './delivery-worker.ts'
import { deliveryHandlers } from './handlers.ts'
import { deliverNotice, deliverReply, markForDelivery } from './queueing.ts'
import { DeliveryTargets } from './targets.ts'

/** Posts replies, notices, approval cards and links to connect to surfaces: in order, once, and again after a failure. */
export const outboxFeature: Feature<keyof typeof deliveryHandlers, DeliveryTargets> = {
  handlers: deliveryHandlers,
  jobs: [postCards, remindApprovers, askToConnect, sendNewLink, reportUndeliveredLink],
  hooks: [markForDelivery, deliverReply, deliverNotice, ...keepCardsCurrent, askOnSurfaces],
  services: { gateway: DeliveryTargets.layer },
  workers: { gateway: [startDeliveryWorker] },
}
