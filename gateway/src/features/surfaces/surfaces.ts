/** Keeps the config's surfaces open. A reload reopens those that it changes. */

import type { SetupError } from '@turnkeep/contracts'
import {
  forgetPlaces,
  hashJson,
  releaseListener,
  removeOldSlowEvents,
  removeSeenMessages,
} from '@turnkeep/db'
import { Context, Effect, Layer, Scope } from 'effect'
import { query } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { NodeInfo } from '../../core/node/node.ts'
import { openRefCounted, type RefCounted } from '../../core/node/ref-counted.ts'
import { type LoadedConfig, Reloads } from '../../core/node/reloads.ts'
import { every, logFailures } from '../../core/node/worker.ts'
import { DeliveryTargets } from '../outbox/targets.ts'
import type { OpenedSurface } from './opened.ts'
import { type Connectors, describeSurface, openSurface } from './opening.ts'
import { SEEN_RETENTION_DAYS } from './receiving.ts'

type Services = NodeServices

/** In a thread that has been quiet this long, the agent needs a mention again. */
const PLACE_RETENTION_DAYS = 365
const PRUNE_INTERVAL_MS = 3_600_000

/** The open surfaces, by the hash of the settings that each was opened with. */
type Opened = Map<string, RefCounted<Effect.Success<ReturnType<typeof openSurface>>>>

/** The built-in platforms, as passed in by the code that starts the node. */
export const SurfaceConnectors: Context.Reference<Connectors> = Context.Reference<Connectors>(
  'turnkeep/SurfaceConnectors',
  { defaultValue: () => ({}) },
)

export class Surfaces extends Context.Service<Surfaces, ReadonlyMap<string, OpenedSurface>>()(
  'turnkeep/Surfaces',
) {
  static readonly layer: Layer.Layer<Surfaces, SetupError, Services | Reloads | DeliveryTargets> =
    Layer.effect(
      Surfaces,
      Effect.gen(function* () {
        const [connectors, targets] = [yield* SurfaceConnectors, yield* DeliveryTargets]
        const owner = yield* Scope.fork(yield* Effect.scope)
        const { id: nodeId } = yield* NodeInfo
        const byName = new Map<string, OpenedSurface>()
        targets.add(byName)
        let current: Opened = new Map()

        const switchTo = Effect.fnUntraced(function* (next: Opened) {
          for (const [key, { value, retain }] of current) {
            if (next.has(key)) continue
            yield* value.stop
            const { ref } = value.opened
            if (![...next.values()].some((other) => hashJson(other.value.opened.ref) === hashJson(ref))) {
              const release = query((db) => releaseListener(db, { ...ref, nodeId }))
              yield* logFailures('Letting go of a surface', release)
            }
            // A replaced surface stays open for one time-out, so that sends and receives in flight can finish.
            const linger = Effect.scoped(
              Effect.andThen(retain, Effect.sleep(value.opened.settings.delivery.timeout)),
            )
            yield* Effect.forkIn(linger, owner, { startImmediately: true })
          }
          byName.clear()
          for (const { value } of next.values()) byName.set(value.opened.name, value.opened)
          const fresh = [...next].filter(([key]) => !current.has(key))
          current = next
          // Listening starts only now, because any of the new surfaces could still have refused the config.
          for (const [, { value }] of fresh) yield* value.start
          if (fresh.length > 0) (yield* Hints).deliver({ kind: 'delivery', key: 'due' })
        })

        const prepare = Effect.fnUntraced(function* ({ config, origin }: LoadedConfig) {
          const next: Opened = new Map()
          for (const [name, settings] of Object.entries(config.surfaces)) {
            const description = describeSurface(config, name, settings)
            const kept = current.get(hashJson(description))
            if (kept) yield* kept.retain
            next.set(
              hashJson(description),
              kept ?? (yield* openRefCounted(owner, openSurface(description, connectors, origin.folder))),
            )
          }
          return switchTo(next)
        })

        yield* (yield* Reloads).follow<Services>(prepare)
        yield* every(
          PRUNE_INTERVAL_MS,
          'Forgetting old messages',
          query((db) =>
            Promise.all([
              removeSeenMessages(db, SEEN_RETENTION_DAYS),
              removeOldSlowEvents(db, SEEN_RETENTION_DAYS),
            ]),
          ),
        )
        yield* every(
          PRUNE_INTERVAL_MS,
          'Forgetting quiet places',
          query((db) => forgetPlaces(db, PLACE_RETENTION_DAYS)),
        )
        return byName
      }),
    )
}
