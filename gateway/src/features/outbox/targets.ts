/** Where the outbox can post. The features that own such places add them here. */
import type { Surface, SurfaceConfig } from '@turnkeep/contracts'
import type { SurfaceRef } from '@turnkeep/db'
import { Context, Layer } from 'effect'

export interface DeliveryTarget {
  name: string
  ref: SurfaceRef
  settings: SurfaceConfig
  surface: Surface
  /** Whether this gateway is the one that listens there, and so the one that shows drafts. */
  isListening(): boolean
}

type TargetsByName = ReadonlyMap<string, DeliveryTarget>

export class DeliveryTargets extends Context.Service<
  DeliveryTargets,
  {
    /** The map's owner may go on changing it, as a reload does. */
    add(targets: TargetsByName): void
    all(): DeliveryTarget[]
  }
>()('turnkeep/DeliveryTargets') {
  static readonly layer: Layer.Layer<DeliveryTargets> = Layer.sync(DeliveryTargets, () => {
    const maps: TargetsByName[] = []
    return { add: (targets) => void maps.push(targets), all: () => maps.flatMap((map) => [...map.values()]) }
  })
}
