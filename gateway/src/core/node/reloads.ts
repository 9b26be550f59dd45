/**
 * A new config takes effect in two steps. Every part that follows the config first prepares for it, and may
 * refuse. Only if none does is it switched in, so a bad edit changes nothing.
 */
import {
  type Config,
  canonicalJson,
  messageOf,
  type SetupError,
  splitModel,
  workspacesOf,
} from '@turnkeep/contracts'
import { closeAlert, ensureWorkspaces, raiseAlert } from '@turnkeep/db'
import { type ConfigOrigin, findSecrets, redact } from '@turnkeep/runtime'
import { Context, Effect, Exit, Layer, Scope, Semaphore } from 'effect'
import { query, retryWhileUnavailable, type Store } from '../database/store.ts'
import { ActiveConfig, NodeInfo } from './node.ts'
import { logFailures } from './worker.ts'

/** A config as it was read at one time. */
export interface LoadedConfig {
  config: Config
  origin: ConfigOrigin
}

/**
 * Opens what one part of the node needs for a config, in a scope that lasts as long as that config is active.
 * Returns the effect that switches the part over.
 */
type Prepare<R> = (
  loaded: LoadedConfig,
) => Effect.Effect<Effect.Effect<void, never, R>, SetupError, R | Scope.Scope>

export class Reloads extends Context.Service<
  Reloads,
  {
    /** Prepares and switches now, and again at each reload. */
    follow<R>(prepare: Prepare<R>): Effect.Effect<void, SetupError, R>
    /** False if the old config stays. The log and an alert then say why. */
    reload(read: () => LoadedConfig | Promise<LoadedConfig>): Effect.Effect<boolean>
  }
>()('turnkeep/Reloads') {
  /** Also provides `ActiveConfig`, which nothing else writes. `secrets` are those of the first config. */
  static layer(
    first: LoadedConfig,
    secrets: string[],
  ): Layer.Layer<Reloads | ActiveConfig, never, NodeInfo | Store> {
    const current = { ...first }
    const active = ActiveConfig.of({
      get config() {
        return current.config
      },
      secrets,
    })
    return Layer.merge(Layer.effect(Reloads, open(current, secrets)), Layer.succeed(ActiveConfig, active))
  }
}

const differs = (a: unknown, b: unknown): boolean => canonicalJson(a) !== canonicalJson(b)

/** The settings that `next` changes but that a node reads only when it starts. */
function needingRestart(started: Config, next: Config): string[] {
  const provider = started.embeddings && splitModel(started.embeddings.model).provider
  const keys = {
    embeddings: differs(started.embeddings, next.embeddings),
    tracing: differs(started.tracing, next.tracing),
    [`providers.${provider}, for embeddings`]:
      provider !== undefined && differs(started.providers[provider], next.providers[provider]),
  }
  return Object.keys(keys).filter((key) => keys[key])
}

const open = Effect.fnUntraced(function* (current: LoadedConfig, secrets: string[]) {
  const services = Effect.provideContext(yield* Effect.context<Store>())
  const { id } = yield* NodeInfo
  const started = current.config
  const followers: Prepare<never>[] = []
  const oneAtATime = yield* Semaphore.make(1)
  // The active config's scope. It need not be closed when the node stops, since each resource in it also closes with
  // its owner.
  let scope = yield* Scope.make()

  const report = (detail: string | null): Effect.Effect<void, never, Store> => {
    const key = { workspaceId: workspacesOf(current.config)[0], kind: 'config', target: 'edit' } as const
    const write = query(async (db) => {
      await closeAlert(db, key, null)
      if (detail !== null) await raiseAlert(db, { ...key, detail })
    })
    return logFailures('Recording an alert', write)
  }

  const switchTo = Effect.fnUntraced(function* (read: LoadedConfig) {
    // Old secrets stay masked: a running turn may still use them, and a replaced key may still be valid.
    const found = findSecrets(read.config, read.origin.variables, [])
    secrets.push(...found.filter((secret) => !secrets.includes(secret)))
    const next = {
      ...read,
      config: { ...read.config, embeddings: started.embeddings, tracing: started.tracing },
    }
    const nextScope = yield* Scope.make()
    const switches = yield* Effect.forEach(followers, (prepare) => prepare(next)).pipe(
      Scope.provide(nextScope),
      Effect.onError(() => Scope.close(nextScope, Exit.void)),
    )
    yield* retryWhileUnavailable(query((db) => ensureWorkspaces(db, workspacesOf(next.config))))

    const [before, after]: Record<string, unknown>[] = [current.config, next.config]
    const changed = Object.keys({ ...before, ...after }).filter((key) => differs(before?.[key], after?.[key]))
    Object.assign(current, next)
    for (const step of switches) yield* logFailures('Switching to the new config', step)
    yield* Scope.close(scope, Exit.void)
    scope = nextScope

    const keys = needingRestart(started, read.config)
    if (keys.length > 0) yield* Effect.logWarning('These changes need a restart', { keys })
    yield* report(null)
    yield* Effect.logInfo('The config was reloaded', { changed })
    return true
  })

  const refuse = Effect.fnUntraced(function* (error: unknown) {
    const reason = redact(messageOf(error), secrets)
    yield* report(`The node ${id} refused a change of its config, and keeps the one that it had. ${reason}`)
    yield* Effect.logError('The config was not reloaded, and the old one stays', { reason })
    return false
  })

  yield* report(null)
  return Reloads.of({
    follow: Effect.fnUntraced(function* <R>(prepare: Prepare<R>) {
      const own = Effect.provideContext(yield* Effect.context<R>())
      const follower: Prepare<never> = (loaded) =>
        Effect.flatMap(Effect.scope, (scope) => own(Effect.map(Scope.provide(prepare(loaded), scope), own)))
      yield* Effect.flatten(Scope.provide(follower({ ...current }), scope))
      followers.push(follower)
    }),
    reload: (read) =>
      Effect.tryPromise({ try: async () => read(), catch: (error) => error }).pipe(
        Effect.flatMap(switchTo),
        Effect.catch(refuse),
        Effect.catchDefect(refuse),
        oneAtATime.withPermit,
        services,
      ),
  })
})
