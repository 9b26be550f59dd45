/** Opens the config's surfaces and gives each its view of the gateway. A reload reopens those that it changes. */

import {
  type Config,
  homeOf,
  issuerOf,
  type OpenSurface,
  quote,
  SetupError,
  type Surface,
  type SurfaceConfig,
  type SurfaceContext,
} from '@turnkeep/contracts'
import {
  findListener,
  forgetHeard,
  forgetPlaces,
  hasReceipt,
  releaseListener,
  writeListenerState,
} from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Context, Deferred, Effect, Exit, FiberSet, Layer, Predicate, Scope } from 'effect'
import { commands } from '../commands/commands.ts'
import { digest } from '../digest.ts'
import { Hints } from '../hints/hints.ts'
import { every, tolerate } from '../node/chores.ts'
import { Self } from '../node/self.ts'
import { callSurface, messageOf } from '../outbox/setback.ts'
import { type Lent, lend } from '../reload/lent.ts'
import { type Edition, Reloads } from '../reload/reloads.ts'
import { query, type Store } from '../store.ts'
import { createArrivals } from './arrivals.ts'
import { decideByButton, runCommand } from './interactions.ts'
import { createListener } from './listener.ts'
import { openModuleSurface } from './module.ts'
import type { OpenedSurface } from './opened.ts'
import { createReceiver } from './receiving.ts'

type Connected = Exclude<SurfaceConfig, { type: 'module' }>

/** The platforms that are built in. The gateway knows none of them. */
export type Connectors = { [C in Connected as C['type']]?: OpenSurface<C> }

type Services = Store | Hints | Self

const CLOSING_MS = 5000
/** Longer than any catching up reaches back. */
const HEARD_DAYS = 30
/** In a thread that has been quiet this long, the agent needs a mention again. */
const PLACE_DAYS = 365
const PRUNE_MS = 3_600_000

async function open(
  context: SurfaceContext<SurfaceConfig>,
  connectors: Connectors,
  folder: string,
): Promise<Surface> {
  const { options } = context
  if (options.type === 'module') return openModuleSurface({ ...context, options }, folder)
  // The table's type ties each connector to its config, and a lookup loses that.
  const connector = connectors[options.type] as OpenSurface<Connected> | undefined
  if (!connector) throw new SetupError(`This node has no connector for ${quote(options.type)}.`)
  return connector({ ...context, options })
}

/** Rules name groups in many places, and all in one spelling. */
function groupsIn(value: unknown, prefix: string): string[] {
  if (typeof value === 'string') return value.startsWith(prefix) ? [value.slice(prefix.length)] : []
  return Predicate.isObjectOrArray(value)
    ? Object.values(value).flatMap((each) => groupsIn(each, prefix))
    : []
}

function describe(config: Config, name: string, settings: SurfaceConfig) {
  const { agent, workspace: workspaceId } = homeOf(config, settings)
  const issuer = issuerOf(name, settings)
  const named = [
    ...settings.allow.groups,
    ...settings.operators.groups,
    ...groupsIn(config, `group:${issuer}/`),
  ]
  return {
    name,
    ref: { workspaceId, surface: name },
    settings,
    agent,
    issuer,
    groups: [...new Set(named)].sort(),
  }
}

const openSurface = Effect.fnUntraced(function* (
  known: ReturnType<typeof describe>,
  connectors: Connectors,
  folder: string,
) {
  const self = yield* Self
  const { name, settings } = known
  const run = yield* FiberSet.makeRuntimePromise<Services>()
  // A surface may call its context before it has returned itself.
  const ready = yield* Deferred.make<Effect.Success<ReturnType<typeof attach>>>()
  const once = <A, E>(
    work: (parts: Effect.Success<ReturnType<typeof attach>>) => Effect.Effect<A, E, Services>,
  ): Promise<A> => run(Effect.flatMap(Deferred.await(ready), work))
  const inTime = <E>(work: Parameters<typeof once<void, E>>[0]): void => void once(work).catch(() => {})

  const context: SurfaceContext<SurfaceConfig> = {
    name,
    options: settings,
    groups: known.groups,
    commands: Object.entries(commands).map(([name, { summary }]) => ({ name, summary })),
    receive: (message) => once(({ arrivals }) => arrivals.receive(message)),
    command: (command) => once(({ opened, receiver }) => runCommand(opened, receiver, command)),
    decide: (press) => once(({ opened }) => decideByButton(opened, press)),
    catchUp: () => inTime(({ arrivals }) => Effect.sync(arrivals.fallBehind)),
    report: (status, detail) => inTime(({ listener }) => Effect.sync(() => listener.report(status, detail))),
    hasReceipt: (id) => run(query((db) => hasReceipt(db, known.ref, id))),
    warn: (message) => inTime(() => Effect.logWarning(redact(message, self.secrets), { surface: name })),
    state: {
      read: async () => (await run(query((db) => findListener(db, known.ref))))?.state ?? undefined,
      async write(value) {
        if (!(await run(query((db) => writeListenerState(db, { ...known.ref, nodeId: self.id }, value)))))
          throw new Error('Another gateway listens to this surface.')
      },
    },
  }

  const attach = Effect.fnUntraced(function* (surface: Surface) {
    const opened: OpenedSurface = { ...known, surface, isListening: () => listener.isListening() }
    const receiver = yield* createReceiver(opened)
    const arrivals = createArrivals(opened, receiver)
    const listener = createListener(opened, arrivals)
    return { opened, receiver, arrivals, listener }
  })

  const opening = Effect.tryPromise({
    try: () => open(context, connectors, folder),
    catch: (error) => new SetupError(`surfaces.${name}: ${messageOf(error)}`),
  })
  const surface = yield* Effect.acquireRelease(opening, (surface) =>
    Effect.catch(
      callSurface(CLOSING_MS, () => surface.close?.()),
      () => Effect.logWarning('A surface did not close', { surface: name }),
    ),
  )
  const parts = yield* attach(surface)
  yield* Deferred.succeed(ready, parts)
  const listening = yield* Scope.fork(yield* Effect.scope)
  return {
    opened: parts.opened,
    start: Scope.provide(parts.listener.start, listening),
    stop: Scope.close(listening, Exit.void),
  }
})

/** By the hash of all that each was opened with. */
type Opened = Map<string, Lent<Effect.Success<ReturnType<typeof openSurface>>>>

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
        for (const [key, { value, hold }] of current) {
          if (next.has(key)) continue
          yield* value.stop
          const { ref } = value.opened
          if (![...next.values()].some((other) => digest(other.value.opened.ref) === digest(ref))) {
            const release = query((db) => releaseListener(db, { ...ref, nodeId }))
            yield* tolerate('Letting go of a surface', release)
          }
          // It stays open for what it is just sending or taking in.
          const linger = Effect.scoped(
            Effect.andThen(hold, Effect.sleep(value.opened.settings.delivery.timeout)),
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

      const prepare = Effect.fnUntraced(function* ({ config, origin }: Edition) {
        const next: Opened = new Map()
        for (const [name, settings] of Object.entries(config.surfaces)) {
          const known = describe(config, name, settings)
          const kept = current.get(digest(known))
          if (kept) yield* kept.hold
          next.set(digest(known), kept ?? (yield* lend(owner, openSurface(known, connectors, origin.folder))))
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
