/** Keeps the config's surfaces open. A reload reopens those that it changes. */

import type { SetupError } from '@turnkeep/contracts'
import { forgetHeard, forgetPlaces, hashJson, releaseListener } from '@turnkeep/db'
import { Context, Effect, Layer, Scope } from 'effect'
import { query, type Store } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import { openRefCounted, type RefCounted } from '../../core/node/ref-counted.ts'
import { type LoadedConfig, Reloads } from '../../core/node/reloads.ts'
import { every, logFailures } from '../../core/node/worker.ts'
import type { OpenedSurface } from './opened.ts'
import { type Connectors, describeSurface, openSurface } from './opening.ts'

type Services = Store | Hints | Self

/** Longer than any catching up reaches back. */
const HEARD_DAYS = 30
/** In a thread that has been quiet this long, the agent needs a mention again. */
const PLACE_DAYS = 365
const PRUNE_MS = 3_600_000

/** By the hash of all that each was opened with. */
type Opened = Map<string, RefCounted<Effect.Success<ReturnType<typeof openSurface>>>>

export class Surfaces extends Context.Service<Surfaces, ReadonlyMap<string, OpenedSurface>>()(
  'turnkeep/Surfaces',
) {
  static layer(connectors: Connectors): Layer.Layer<Surfaces, SetupError, Services | Reloads> {
    const openAll = Effect.gen(function* () {
      const owner = yield* Scope.fork(yield* Effect.scope)
      const { id: nodeId } = yield* Self
      const byName = new Map<string, OpenedSurface>()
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
          // It stays open for what it is just sending or taking in.
          const linger = Effect.scoped(
            Effect.andThen(retain, Effect.sleep(value.opened.settings.delivery.timeout)),
          )
          yield* Effect.forkIn(linger, owner, { startImmediately: true })
        }
        byName.clear()
        for (const { value } of next.values()) byName.set(value.opened.name, value.opened)
        const fresh = [...next].filter(([key]) => !current.has(key))
        current = next
        // Only now, as any of them may have refused the config.
        for (const [, { value }] of fresh) yield* value.start
        if (fresh.length > 0) (yield* Hints).deliver({ kind: 'delivery', key: 'due' })
      })

      const prepare = Effect.fnUntraced(function* ({ config, origin }: LoadedConfig) {
        const next: Opened = new Map()
        for (const [name, settings] of Object.entries(config.surfaces)) {
          const known = describeSurface(config, name, settings)
          const kept = current.get(hashJson(known))
          if (kept) yield* kept.retain
          next.set(
            hashJson(known),
            kept ?? (yield* openRefCounted(owner, openSurface(known, connectors, origin.folder))),
          )
        }
        return switchTo(next)
      })

      yield* (yield* Reloads).follow<Services>(prepare)
      yield* every(
        PRUNE_MS,
        'Forgetting old messages',
        query((db) => forgetHeard(db, HEARD_DAYS)),
      )
      yield* every(
        PRUNE_MS,
        'Forgetting quiet places',
        query((db) => forgetPlaces(db, PLACE_DAYS)),
      )
      return byName
    })
    return Layer.effect(Surfaces, openAll)
  }
}
