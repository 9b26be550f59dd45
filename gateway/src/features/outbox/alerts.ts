import { type SurfaceRef, unpostedAlerts } from '@turnkeep/db'
import { Effect } from 'effect'
import type { StoreServices } from '../../core/database/store.ts'
import { query, type StoreError, transaction } from '../../core/database/store.ts'
import { queueDelivery } from './queueing.ts'

const MAX_ALERTS_PER_RUN = 20

/** Queues a delivery to the channel at `address` for each open alert of the surface's workspace, once per alert. */
export const postAlerts: (
  ref: SurfaceRef,
  address: string,
) => Effect.Effect<void, StoreError, StoreServices> = Effect.fnUntraced(function* (ref, address) {
  for (const { id, kind, target, detail } of yield* query((db) =>
    unpostedAlerts(db, ref, MAX_ALERTS_PER_RUN),
  )) {
    const text = `**Alert:** ${detail}\n\`${kind} ${target}\``
    const key = `alert ${id} ${ref.surface}`
    yield* transaction((tx) => queueDelivery(tx, { ...ref, key, address, kind: 'alert', text }))
  }
})
