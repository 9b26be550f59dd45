/**
 * Among the gateways that run, the newest config decides the schedules and webhooks. A config is as new as the
 * time when a gateway first started with it, or last changed to it by a reload.
 */
import { type Config, workspacesOf } from '@turnkeep/contracts'
import {
  type ConfigRow,
  compareWithPeers,
  hashJson,
  listConfigs,
  markConfigApplied,
  raiseAlert,
  recordConfig,
} from '@turnkeep/db'
import { Context, Effect, Layer, Semaphore } from 'effect'
import { query, retryWhileUnavailable, Store } from '../../core/database/store.ts'
import type { Hints } from '../../core/hints/hints.ts'
import { Self } from '../../core/node/node.ts'
import { Reloads } from '../../core/node/reloads.ts'
import { every } from '../../core/node/worker.ts'
import { adoptConfig, draftsOf } from '../schedules/configured.ts'
import { configuredHooks } from '../webhooks/registry.ts'

const REVIEW_MS = 2000
/** How long the gateway with the newer config may be away, as for a restart. */
const ABSENCE_MS = 10_000
const HASH_LENGTH = 6

type Summary = Pick<ConfigRow, 'digest' | 'webhooks'>

function summarise(config: Config): Summary {
  const hashes = configuredHooks(config).map((hook) => [hook.id, hashJson(hook).slice(0, HASH_LENGTH)])
  return { digest: hashJson([draftsOf(config), hashes]), webhooks: Object.fromEntries(hashes) }
}

const UNDONE =
  'A gateway with an older config has replaced the schedules and webhooks of a newer one, which no gateway runs now. ' +
  'Unless you meant to go back, give it the newer config.'

export class Precedence extends Context.Service<
  Precedence,
  {
    /** Whether another gateway has a newer config. */
    isBehind(): boolean
    /** Whether that config adds, changes or removes this webhook. */
    isOutdated(webhook: string): boolean
  }
>()('turnkeep/Precedence') {
  static readonly layer: Layer.Layer<Precedence, never, Self | Store | Hints | Reloads> = Layer.effect(
    Precedence,
    Effect.suspend(() => open),
  )
}

const open = Effect.gen(function* () {
  const [self, { shared }] = [yield* Self, yield* Store]
  let own = { ...summarise(self.config), config: self.config }
  let isEdited = false
  let hasAdopted = false
  let newer: (Summary & { seenAt: number }) | undefined

  const review = Effect.gen(function* () {
    const { config, ...summary } = own
    const running = yield* query((db) => compareWithPeers(db, self.id, 'automation', summary.digest))
    let known = yield* query(listConfigs)
    if (isEdited || !known.some(({ digest }) => digest === summary.digest)) {
      yield* query((db) => recordConfig(db, summary))
      known = yield* query(listConfigs)
      isEdited = false
    }
    const ahead = known.slice(
      0,
      known.findIndex(({ digest }) => digest === summary.digest),
    )
    const leader = ahead.find(({ digest }) => running.includes(digest))
    if (leader && !newer)
      yield* Effect.logWarning('Another gateway has a newer config, which decides the schedules and webhooks')
    if (leader) newer = { ...leader, seenAt: performance.now() }
    if (newer && ahead.length > 0 && performance.now() - newer.seenAt < ABSENCE_MS) return
    newer = undefined

    const applied = known.find(({ isApplied }) => isApplied)
    if (hasAdopted && applied?.digest === summary.digest) return
    if (shared && applied && ahead.includes(applied)) {
      const key = { workspaceId: workspacesOf(config)[0], kind: 'config', target: 'older' } as const
      yield* query((db) => raiseAlert(db, { ...key, detail: UNDONE }))
      yield* Effect.logWarning(UNDONE)
    }
    yield* adoptConfig(config)
    // If another was applied meanwhile, the writes of the two may be mixed, and the next review mends that.
    const replaced = yield* query((db) => markConfigApplied(db, summary.digest))
    hasAdopted = replaced === applied?.digest || replaced === summary.digest
  })

  const oneAtATime = yield* Semaphore.make(1)
  const follow = Effect.fnUntraced(function* (config: Config) {
    const next = { ...summarise(config), config }
    if (next.digest !== own.digest) [isEdited, hasAdopted] = [true, false]
    own = next
    yield* retryWhileUnavailable(review)
  }, oneAtATime.withPermit)
  yield* Effect.orDie((yield* Reloads).follow(({ config }) => Effect.succeed(follow(config))))
  if (shared) yield* every(REVIEW_MS, 'Comparing schedules and webhooks', oneAtATime.withPermit(review))

  const hashOf = ({ webhooks }: Summary, id: string): string | undefined =>
    Object.hasOwn(webhooks, id) ? webhooks[id] : undefined
  return Precedence.of({
    isBehind: () => newer !== undefined,
    isOutdated: (id) => newer !== undefined && hashOf(newer, id) !== hashOf(own, id),
  })
})
