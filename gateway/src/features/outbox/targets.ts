/** The places to which the outbox can post. The features `surfaces` and `outgoing-webhooks` add theirs here. */
import type { Surface, SurfaceConfig } from '@turnkeep/contracts'
import type { SurfaceRef } from '@turnkeep/db'
import { Context, Layer } from 'effect'

export interface DeliveryTarget {
  name: string
  ref: SurfaceRef
  settings: SurfaceConfig
  surface: Surface
  /** Whether this gateway listens to the surface. Only that gateway streams drafts there. */
  isListening(): boolean
}

type TargetsByName = ReadonlyMap<string, DeliveryTarget>

export class DeliveryTargets extends Context.Service<
  DeliveryTargets,
  {
    /** The map is not copied, so its owner can go on changing it, as a reload does. */
    add(targets: TargetsByName): void
    all(): DeliveryTarget[]
  }
>()('turnkeep/DeliveryTargets') {
  static readonly layer: Layer.Layer<DeliveryTargets> = Layer.sync(DeliveryTargets, () => {
    const maps: TargetsByName[] = []
    return { add: (targets) => void maps.push(targets), all: () => maps.flatMap((map) => [...map.values()]) }
  })
}
