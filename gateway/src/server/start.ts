/**
 * Builds a node: first its services, which may refuse the config, then its listeners, and last its workers. The parts
 * stop in the reverse order.
 */
import { randomUUID } from 'node:crypto'
import type { Config } from '@turnkeep/contracts'
import { SetupError, workspacesOf } from '@turnkeep/contracts'
import type { DatabaseLocation } from '@turnkeep/db'
import { ensureWorkspaces, secretsOfLocation } from '@turnkeep/db'
import type { ConfigOrigin } from '@turnkeep/runtime'
import { Breakers, findSecrets } from '@turnkeep/runtime'
import { Context, Effect, Exit, FiberSet, Latch, Layer, Scope } from 'effect'
import type { Logger } from 'pino'
import { serverCaller } from '../access/caller.ts'
import { createSealer, type SecretKeys } from '../access/sealing.ts'
import { closeOpenActions } from '../core/actions/ending.ts'
import { GatewayTools } from '../core/actions/gateway-tool.ts'
import { startDeadlineSweep } from '../core/actions/waits.ts'
import { IsPublic } from '../core/api/public-listener.ts'
import { RateLimit } from '../core/api/rate-limit.ts'
import { RevocationWatch } from '../core/api/revocation-watch.ts'
import { startDispatcher } from '../core/attempts/dispatcher.ts'
import { Tooling } from '../core/attempts/tooling.ts'
import { KnownStates } from '../core/database/known-states.ts'
import { query, Store } from '../core/database/store.ts'
import { TranscriptWatch } from '../core/feed/transcript-watch.ts'
import { Hints } from '../core/hints/hints.ts'
import { Hooks } from '../core/hooks.ts'
import { reportTurnLimit } from '../core/intake/allowance.ts'
import { continueLater } from '../core/intake/continuation.ts'
import { FreeSlots } from '../core/intake/early-claim.ts'
import { Intake } from '../core/intake/intake.ts'
import { startJobRunners } from '../core/jobs/runner.ts'
import { logTo } from '../core/node/logging.ts'
import { Membership } from '../core/node/membership.ts'
import type { NodeRole, NodeServices } from '../core/node/node.ts'
import { ActiveConfig, NodeInfo, NodeStatus } from '../core/node/node.ts'
import type { LoadedConfig } from '../core/node/reloads.ts'
import { Reloads } from '../core/node/reloads.ts'
import { Workload } from '../core/node/workload.ts'
import { Histories } from '../core/transcript/histories.ts'
import { startRecovery } from '../core/turns/recovery.ts'
import { cancelTurn } from '../core/turns/stops.ts'
import { DropsUnreadableSecrets } from '../features/secret-key/feature.ts'
import { createLink } from '../features/sessions/opening.ts'
import type { Connectors } from '../features/surfaces/opening.ts'
import { SurfaceConnectors } from '../features/surfaces/surfaces.ts'
import { features, gatewayTools } from './features.ts'
import { gatewayApp, nodeApp } from './http/app.ts'
import { addConsole } from './http/console.ts'
import type { Address } from './http/listen.ts'
import { listen } from './http/listen.ts'
import { sourceServices } from './tool-sources.ts'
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
  secretKeys?: SecretKeys | undefined
  /** Gives up the stored credentials that none of those keys opens, in place of refusing to start. */
  dropUnreadableSecrets?: boolean | undefined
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

const jobs = [cancelTurn, continueLater, reportTurnLimit, ...features.flatMap(({ jobs = [] }) => jobs)]
const hooks = [closeOpenActions, ...features.flatMap(({ hooks = [] }) => hooks)]

type BaseServices = NodeServices | Reloads | Membership | Workload | GatewayTools | FreeSlots

/** Builds each layer with the services of those before it, and gives all of them together. */
const buildInOrder = Effect.fnUntraced(function* (
  layers: readonly (Layer.Layer<never, SetupError, BaseServices> | undefined)[],
) {
  let services = yield* Effect.context<BaseServices>()
  for (const layer of layers)
    if (layer) services = Context.merge(services, yield* Effect.provideContext(Layer.build(layer), services))
  return services
})

const serveApi = Effect.fnUntraced(function* (address: Address, consoleFolder?: string) {
  const app = yield* gatewayApp
  if (!(yield* IsPublic)) addConsole(app, consoleFolder, yield* ActiveConfig)
  return yield* listen(address, app, yield* makeUpgrade)
})

const startGateway = Effect.fnUntraced(function* ({
  host,
  port,
  consoleFolder,
  public: publicAddress,
}: NodeOptions) {
  const services = Context.merge(
    yield* buildInOrder(features.map((feature) => feature.services?.gateway)),
    yield* Layer.build(
      Layer.mergeAll(Intake.layer, TranscriptWatch.layer, RevocationWatch.layer, RateLimit.layer),
    ),
  )
  return yield* Effect.gen(function* () {
    const url = yield* serveApi({ host, port }, consoleFolder)
    const publicUrl = publicAddress && (yield* Effect.provideService(serveApi(publicAddress), IsPublic, true))
    yield* Effect.all(features.flatMap((feature) => feature.workers?.gateway ?? []))
    return { url, publicUrl }
  }).pipe(Effect.provideContext(services))
})

const startParts = Effect.fnUntraced(function* (options: NodeOptions) {
  const { host, port, role, config } = options
  yield* query((db) => ensureWorkspaces(db, workspacesOf(config))).pipe(
    Effect.mapError((error) => new SetupError(`Lost the database while starting (${error.message}).`)),
  )
  const runtime =
    role === 'gateway'
      ? undefined
      : yield* Layer.build(
          Layer.mergeAll(Tooling.layer(yield* sourceServices), Breakers.layer, Histories.layer),
        )
  const addresses =
    role === 'runtime'
      ? { url: yield* listen({ host, port }, yield* nodeApp), publicUrl: undefined }
      : yield* startGateway(options)

  const workers = [
    startRecovery,
    startDeadlineSweep,
    startJobRunners(jobs),
    ...features.flatMap((feature) => feature.workers?.everyNode ?? []),
  ]
  yield* Effect.provideContext(Effect.all(workers), runtime ?? Context.empty())
  if (runtime) yield* Effect.provideContext(startDispatcher, runtime)

  const [active, reloads] = [yield* ActiveConfig, yield* Reloads]
  const run = yield* FiberSet.makeRuntimePromise<NodeServices>()
  return {
    ...addresses,
    database: (yield* Store).description,
    signInLink: async () => (await run(createLink(serverCaller(active.config)))).path,
    reload: (read) => run(reloads.reload(read)).catch(() => false),
  } satisfies Omit<RunningNode, 'stop'>
})

/** Rejects with a `SetupError` for whatever the person who runs the node can mend. */
export async function startNode(options: NodeOptions): Promise<RunningNode> {
  const { role, version, config, token, secretKeys, database, connectors = {} } = options
  if (role !== 'all' && !('url' in database))
    throw new SetupError(
      `A node with the role "${role}" needs --database-url, as the embedded database serves one process.`,
    )
  if (role === 'runtime' && options.public)
    throw new SetupError('Only a gateway has a public listener: leave out --public-port.')

  const { origin = { folder: process.cwd(), privatePaths: [], variables: {} } } = options
  const secrets = findSecrets(config, origin.variables, [
    token,
    ...(secretKeys ?? []),
    ...secretsOfLocation(database),
  ])
  const [id, stopping] = [randomUUID(), Latch.makeUnsafe()]
  const base = Layer.merge(Membership.layer, Workload.layer).pipe(
    Layer.provideMerge(Reloads.layer({ config, origin }, secrets)),
    Layer.provideMerge(Layer.merge(Store.layer(database), KnownStates.layer(id))),
    Layer.provideMerge(
      Layer.mergeAll(
        Hints.layer,
        FreeSlots.layer,
        Hooks.layer(hooks),
        GatewayTools.layer(gatewayTools),
        Layer.succeed(SurfaceConnectors, connectors),
        Layer.succeed(DropsUnreadableSecrets, options.dropUnreadableSecrets ?? false),
        Layer.succeed(NodeInfo, { id, role, version, token, sealer: secretKeys && createSealer(secretKeys) }),
        Layer.succeed(NodeStatus, { restrictions: { isHeld: false, isOutdated: false }, stopping }),
      ),
    ),
    Layer.provideMerge(logTo(options.logger)),
  )
  const start = Effect.gen(function* () {
    const ofFeatures = buildInOrder(features.map((feature) => feature.services?.everyNode))
    const services = yield* Effect.provideContext(ofFeatures, yield* Layer.build(base))
    return yield* Effect.provideContext(startParts(options), services)
  })

  const scope = Scope.makeUnsafe()
  let stopped: Promise<void> | undefined
  function stop(): Promise<void> {
    stopping.openUnsafe()
    stopped ??= Effect.runPromise(Scope.close(scope, Exit.void))
    return stopped
  }
  try {
    return { ...(await Effect.runPromise(Scope.provide(start, scope))), stop }
  } catch (error) {
    await stop()
    throw error
  }
}
