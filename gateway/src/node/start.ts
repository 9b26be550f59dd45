/** Builds a node. Its parts stop in the reverse of the order in which they start. */

import { randomUUID } from 'node:crypto'
import { type Config, SetupError, workspacesOf } from '@turnkeep/contracts'
import { type DatabaseLocation, ensureWorkspaces } from '@turnkeep/db'
import { Breakers, type ConfigOrigin, findSecrets } from '@turnkeep/runtime'
import { Context, Effect, Exit, FiberSet, Latch, Layer, Scope } from 'effect'
import type { Logger } from 'pino'
import { serverCaller } from '../access/caller.ts'
import { IsPublic } from '../access/exposure.ts'
import { RateLimit } from '../access/rate-limit.ts'
import { Standing } from '../access/standing.ts'
import { deadlines } from '../actions/waits.ts'
import { type GatewayServices, gatewayApp, healthApp } from '../api/app.ts'
import type { App } from '../api/exchange.ts'
import { type Address, listen } from '../api/listen.ts'
import { makeUpgrade } from '../api/upgrade.ts'
import { addConsole } from '../console/routes.ts'
import { Watch } from '../conversations/watch.ts'
import { errandRunner } from '../errands/runner.ts'
import { Hints } from '../hints/hints.ts'
import { Intake } from '../intake/intake.ts'
import { courier } from '../outbox/courier.ts'
import { erasureUpkeep } from '../people/erasing.ts'
import { driftWatch } from '../reload/drift.ts'
import { Precedence } from '../reload/precedence.ts'
import { type Edition, Reloads } from '../reload/reloads.ts'
import { Tooling } from '../reload/tooling.ts'
import { retention } from '../retention/sweep.ts'
import { scheduler } from '../schedules/firing.ts'
import { embeddings } from '../search/embeddings.ts'
import { createLink } from '../sessions/opening.ts'
import { Histories } from '../state/histories.ts'
import { query, Store } from '../store.ts'
import type { Connectors } from '../surfaces/opening.ts'
import { Surfaces } from '../surfaces/surfaces.ts'
import { telemetry } from '../telemetry/layer.ts'
import { dispatcher } from '../turns/dispatcher.ts'
import { recovery } from '../turns/recovery.ts'
import { arrivalUpkeep } from '../webhooks/route.ts'
import { logTo } from './logging.ts'
import { Membership } from './membership.ts'
import { keepReporting } from './report.ts'
import { type NodeRole, Self } from './self.ts'
import { Workload } from './workload.ts'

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
  reload(read: () => Edition | Promise<Edition>): Promise<boolean>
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
  const surfaces = yield* Layer.build(Layer.provideMerge(courier, Surfaces.layer(connectors)))
  const precedence = yield* Layer.build(Layer.provideMerge(scheduler, Precedence.layer))
  yield* Layer.build(Layer.mergeAll(retention, erasureUpkeep))
  const services = yield* Layer.build(
    Layer.mergeAll(Intake.layer, Watch.layer, Standing.layer, RateLimit.layer, arrivalUpkeep),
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
  yield* Layer.build(Layer.mergeAll(recovery, deadlines, errandRunner, driftWatch))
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
  const edition: Edition = { config, origin }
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
