/** Builds a node. Its parts stop in the reverse of the order in which they start. */

import { randomUUID } from 'node:crypto'
import { type Config, SetupError, workspacesOf } from '@turnkeep/contracts'
import { type DatabaseLocation, ensureWorkspaces } from '@turnkeep/db'
import { Breakers, type ConfigOrigin, findSecrets } from '@turnkeep/runtime'
import { Context, Effect, Exit, FiberSet, Latch, Layer, Scope } from 'effect'
import type { Logger } from 'pino'
import { serverCaller } from '../access/caller.ts'
import { deadlines } from '../core/actions/waits.ts'
import { IsPublic } from '../core/api/public-listener.ts'
import { RateLimit } from '../core/api/rate-limit.ts'
import { RevocationWatch } from '../core/api/revocation-watch.ts'
import type { App } from '../core/api/route.ts'
import { dispatcher } from '../core/attempts/dispatcher.ts'
import { Tooling } from '../core/attempts/tooling.ts'
import { query, Store } from '../core/database/store.ts'
import { TranscriptWatch } from '../core/feed/transcript-watch.ts'
import { Hints } from '../core/hints/hints.ts'
import { Intake } from '../core/intake/intake.ts'
import { jobRunner } from '../core/jobs/runner.ts'
import { logTo } from '../core/node/logging.ts'
import { Membership } from '../core/node/membership.ts'
import { type NodeRole, Self } from '../core/node/node.ts'
import { type LoadedConfig, Reloads } from '../core/node/reloads.ts'
import { Workload } from '../core/node/workload.ts'
import { Histories } from '../core/transcript/histories.ts'
import { recovery } from '../core/turns/recovery.ts'
import { driftWatch } from '../features/config-drift/feature.ts'
import { Precedence } from '../features/config-precedence/feature.ts'
import { keepReporting } from '../features/health/node-report.ts'
import { deliveryWorker } from '../features/outbox/delivery-worker.ts'
import { erasureUpkeep } from '../features/people/erasing.ts'
import { retention } from '../features/retention/sweep.ts'
import { scheduler } from '../features/schedules/firing.ts'
import { embeddings } from '../features/search/embeddings.ts'
import { createLink } from '../features/sessions/opening.ts'
import type { Connectors } from '../features/surfaces/opening.ts'
import { Surfaces } from '../features/surfaces/surfaces.ts'
import { telemetry } from '../features/telemetry/layer.ts'
import { arrivalUpkeep } from '../features/webhooks/route.ts'
import { type GatewayServices, gatewayApp, healthApp } from './http/app.ts'
import { addConsole } from './http/console.ts'
import { type Address, listen } from './http/listen.ts'
import { makeUpgrade } from './websocket/upgrade.ts'

export interface NodeOptions extends Address {
  config: Config
  /** By default the working folder, with no private paths or variables. */
  origin?: ConfigOrigin
  connectors?: Connectors
  database: DatabaseLocation
  role: NodeRole
  /** The server's own admin token. */
  token: string
  version: string
  logger: Logger
  /** A second listener, for webhooks, callbacks, surfaces and `user` tokens alone. */
  public?: Address | undefined
  /** The console's built files. */
  consoleFolder?: string
}

export interface RunningNode {
  url: string
  /** Of the public listener. */
  publicUrl: string | undefined
  /** Where the data is, fit to be shown. */
  database: string
  /** The path of a one-time link that signs a browser in with the server's own token. */
  signInLink(): Promise<string>
  /** Takes up what `read` gives, after any reload before it. False if the old config stays, as when `read` throws. */
  reload(read: () => LoadedConfig | Promise<LoadedConfig>): Promise<boolean>
  /** Hands running turns back, closes connections and resolves. */
  stop(): Promise<void>
}

const serveApi = Effect.fnUntraced(function* (address: Address, consoleFolder?: string) {
  const isPublic = yield* IsPublic
  let app: App
  const rebuild = Effect.map(gatewayApp, (built) => {
    if (!isPublic) addConsole(built, consoleFolder)
    app = built
  })
  yield* (yield* Reloads).follow<GatewayServices>(() => Effect.succeed(rebuild))
  const fetch: App['fetch'] = (...request) => app.fetch(...request)
  return yield* listen(address, { fetch }, yield* makeUpgrade)
})

const serveGateway = Effect.fnUntraced(function* ({
  host,
  port,
  connectors = {},
  consoleFolder,
  public: outer,
}: NodeOptions) {
  const surfaces = yield* Layer.build(Layer.provideMerge(deliveryWorker, Surfaces.layer(connectors)))
  const precedence = yield* Layer.build(Layer.provideMerge(scheduler, Precedence.layer))
  yield* Layer.build(Layer.mergeAll(retention, erasureUpkeep))
  const services = yield* Layer.build(
    Layer.mergeAll(
      Intake.layer,
      TranscriptWatch.layer,
      RevocationWatch.layer,
      RateLimit.layer,
      arrivalUpkeep,
    ),
  )
  const provide = Effect.provideContext(Context.mergeAll(services, surfaces, precedence))
  const onPublic = outer && Effect.provideService(serveApi(outer), IsPublic, true)
  return [
    yield* provide(serveApi({ host, port }, consoleFolder)),
    onPublic && (yield* provide(onPublic)),
  ] as const
})

const serve = Effect.fnUntraced(function* (options: NodeOptions) {
  const { host, port, role, config } = options
  const [self, reloads] = [yield* Self, yield* Reloads]
  yield* query((db) => ensureWorkspaces(db, workspacesOf(config))).pipe(
    Effect.mapError((error) => new SetupError(`Lost the database while starting (${error.message}).`)),
  )
  // Whatever can refuse the config does so before the node takes any work.
  const tooling = Layer.mergeAll(Tooling.layer, Breakers.layer, Histories.layer)
  const runtime = role === 'gateway' ? undefined : yield* Layer.build(tooling)
  const [url, publicUrl] =
    role === 'runtime' ? [yield* listen({ host, port }, yield* healthApp)] : yield* serveGateway(options)
  yield* Layer.build(Layer.mergeAll(recovery, deadlines, jobRunner, driftWatch))
  yield* keepReporting(runtime && Context.get(runtime, Tooling))
  if (runtime) yield* Effect.provideContext(Layer.build(dispatcher), runtime)
  const run = Effect.runPromiseWith(yield* Effect.context<Store | Self>())
  const signInLink = async (): Promise<string> => (await run(createLink(serverCaller(self.config)))).path
  const inScope = yield* FiberSet.makeRuntimePromise()
  const reload: RunningNode['reload'] = (read) => inScope(reloads.reload(read)).catch(() => false)
  return { url, publicUrl, database: (yield* Store).description, signInLink, reload }
})

/** Rejects with a `SetupError` for whatever the person who runs it can mend. */
export async function startNode(options: NodeOptions): Promise<RunningNode> {
  const { role, version, config, token, database } = options
  if (role !== 'all' && !('url' in database)) {
    throw new SetupError(
      `A node with the role "${role}" needs --database-url, as the embedded database serves one process.`,
    )
  }
  if (role === 'runtime' && options.public)
    throw new SetupError('Only a gateway has a public listener: leave out --public-port.')
  const { origin = { folder: process.cwd(), privatePaths: [], variables: {} } } = options
  const secrets = findSecrets(config, origin.variables, 'url' in database ? [token, database.url] : [token])
  const edition: LoadedConfig = { config, origin }
  const self = Self.of({
    id: randomUUID(),
    role,
    version,
    get config() {
      return edition.config
    },
    token,
    secrets,
    restraints: { isHeld: false, isOutdated: false },
    stopping: Latch.makeUnsafe(),
  })
  const base = Layer.merge(embeddings, Reloads.layer(edition, secrets)).pipe(
    Layer.provideMerge(Layer.merge(Membership.layer, Workload.layer)),
    Layer.provideMerge(telemetry),
    Layer.provideMerge(Store.layer(database)),
    Layer.provideMerge(Layer.mergeAll(Hints.layer, Layer.succeed(Self, self))),
    Layer.provideMerge(logTo(options.logger)),
  )

  const scope = Scope.makeUnsafe()
  let stopped: Promise<void> | undefined
  function stop(): Promise<void> {
    self.stopping.openUnsafe()
    stopped ??= Effect.runPromise(Scope.close(scope, Exit.void))
    return stopped
  }

  const start = Effect.flatMap(Layer.build(base), (services) =>
    Effect.provideContext(serve(options), services),
  )
  try {
    return { ...(await Effect.runPromise(Scope.provide(start, scope))), stop }
  } catch (error) {
    await stop()
    throw error
  }
}
