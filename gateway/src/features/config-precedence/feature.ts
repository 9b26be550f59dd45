/**
 * While running gateways have different configs, the newest config decides the schedules and webhooks. A config's age
 * counts from when a gateway first started with it, or last changed to it by a reload.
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
import type { StoreError, StoreServices } from '../../core/database/store.ts'
import { query, retryWhileUnavailable, Store } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import type { Hook } from '../../core/hooks.ts'
import { defineHook, Hooks } from '../../core/hooks.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { Reloads } from '../../core/node/reloads.ts'
import { every } from '../../core/node/worker.ts'

const REVIEW_INTERVAL_MS = 2000
/** A newer config keeps its precedence for this long after its gateway was last seen, which covers a restart. */
const MAX_ABSENCE_MS = 10_000

/** The stored column `webhooks` has the hashes from `configSummarising`. `digest` is the hash of them all. */
type ConfigSummary = Pick<ConfigRow, 'digest' | 'webhooks'>

/** A feature returns a hash for each config entry that only the newest config may decide, under a unique name. */
export const configSummarising: Hook<(config: Config) => Record<string, string>> = defineHook()

/** Runs on a gateway whose config is the newest, so that a feature can store what that config declares. */
export const configAdopted: Hook<(config: Config) => Effect.Effect<void, StoreError, StoreServices>> =
  defineHook()

/** Enough to tell two values apart, and too little to confirm a guess at a secret. */
export const shortHash = (value: unknown): string => hashJson(value).slice(0, 6)

const ROLLBACK_WARNING =
  'A gateway with an older config has replaced the schedules and webhooks of a newer one, which no gateway runs now. ' +
  'Unless you meant to go back, give it the newer config.'

export class Precedence extends Context.Service<
  Precedence,
  {
    /** Whether another gateway has a newer config. */
    isBehind(): boolean
    /** Whether the newer config adds, changes or removes this webhook. */
    isOutdated(webhook: string): boolean
  }
>()('turnkeep/Precedence') {
  static readonly layer: Layer.Layer<Precedence, never, NodeServices | Reloads> = Layer.effect(
    Precedence,
    Effect.suspend(() => trackPrecedence),
  )
}

const trackPrecedence = Effect.gen(function* () {
  const [node, active, { shared }, { listenersOf }] = [
    yield* NodeInfo,
    yield* ActiveConfig,
    yield* Store,
    yield* Hooks,
  ]
  function summarise(config: Config): ConfigSummary {
    const hashes: ConfigSummary['webhooks'] = Object.assign(
      {},
      ...listenersOf(configSummarising).map((hashesOf) => hashesOf(config)),
    )
    return { digest: hashJson(hashes), webhooks: hashes }
  }
  let own = { ...summarise(active.config), config: active.config }
  let isEdited = false
  let hasAdopted = false
  let newer: (ConfigSummary & { seenAt: number }) | undefined

  const review = Effect.gen(function* () {
    const { config, ...summary } = own
    const runningHashes = yield* query((db) => compareWithPeers(db, node.id, 'automation', summary.digest))
    let known = yield* query(listConfigs)
    if (isEdited || !known.some(({ digest }) => digest === summary.digest)) {
      yield* query((db) => recordConfig(db, summary))
      known = yield* query(listConfigs)
      isEdited = false
    }
    const newerConfigs = known.slice(
      0,
      known.findIndex(({ digest }) => digest === summary.digest),
    )
    const newestRunning = newerConfigs.find(({ digest }) => runningHashes.includes(digest))
    if (newestRunning && !newer)
      yield* Effect.logWarning('Another gateway has a newer config, which decides the schedules and webhooks')
    if (newestRunning) newer = { ...newestRunning, seenAt: performance.now() }
    if (newer && newerConfigs.length > 0 && performance.now() - newer.seenAt < MAX_ABSENCE_MS) return
    newer = undefined

    const applied = known.find(({ isApplied }) => isApplied)
    if (hasAdopted && applied?.digest === summary.digest) return
    if (shared && applied && newerConfigs.includes(applied)) {
      const key = { workspaceId: workspacesOf(config)[0], kind: 'config', target: 'older' } as const
      yield* query((db) => raiseAlert(db, { ...key, detail: ROLLBACK_WARNING }))
      yield* Effect.logWarning(ROLLBACK_WARNING)
    }
    for (const adopt of listenersOf(configAdopted)) yield* adopt(config)
    // If another gateway applied its config meanwhile, their writes may be mixed, so the next review adopts again.
    const replacedHash = yield* query((db) => markConfigApplied(db, summary.digest))
    hasAdopted = replacedHash === applied?.digest || replacedHash === summary.digest
  })

  const oneAtATime = yield* Semaphore.make(1)
  const onReload = Effect.fnUntraced(function* (config: Config) {
    const next = { ...summarise(config), config }
    if (next.digest !== own.digest) [isEdited, hasAdopted] = [true, false]
    own = next
    yield* retryWhileUnavailable(review)
  }, oneAtATime.withPermit)
  yield* Effect.orDie((yield* Reloads).follow(({ config }) => Effect.succeed(onReload(config))))
  if (shared)
    yield* every(REVIEW_INTERVAL_MS, 'Comparing schedules and webhooks', oneAtATime.withPermit(review))

  const hashOf = ({ webhooks }: ConfigSummary, id: string): string | undefined =>
    Object.hasOwn(webhooks, id) ? webhooks[id] : undefined
  return Precedence.of({
    isBehind: () => newer !== undefined,
    isOutdated: (id) => newer !== undefined && hashOf(newer, id) !== hashOf(own, id),
  })
})

/** Decides which gateway's config counts for schedules and webhooks while the configs differ. */
export const configPrecedenceFeature: Feature = {
  services: { gateway: Precedence.layer },
}
