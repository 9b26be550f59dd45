/** All that a feature can add to a node. `server/features.ts` lists the features, and `server/start.ts` starts them. */
import type { OperationName, SetupError } from '@turnkeep/contracts'
import type { Effect, Layer, Scope } from 'effect'
import type { GatewayTool, GatewayTools } from './actions/gateway-tool.ts'
import type { Handlers } from './api/handler.ts'
import type { HttpRoute, NodeRoute } from './api/route.ts'
import type { HookRegistration } from './hooks.ts'
import type { Job } from './jobs/job.ts'
import type { NodeServices } from './node/node.ts'
import type { Reloads } from './node/reloads.ts'
import type { Workload } from './node/workload.ts'

type Services<R> = Layer.Layer<never, SetupError, R>
type Workers<R> = readonly Effect.Effect<void, never, R | Workload | GatewayTools | Scope.Scope>[]

/**
 * `Operation` names the operations that it handles. `Needs` names the services that it uses and that features provide:
 * its own, or those of a feature that comes before it in the list.
 */
export interface Feature<Operation extends OperationName = never, Needs = never> {
  handlers?: Handlers<Operation>
  /** Called once for each HTTP server of a gateway. */
  routes?: () => readonly HttpRoute<Needs>[]
  /** Served by every node. */
  nodeRoutes?: readonly NodeRoute[]
  tools?: readonly GatewayTool[]
  jobs?: readonly Job[]
  hooks?: readonly HookRegistration[]
  /** These start before the node takes any work, so they may refuse the config. */
  services?: {
    everyNode?: Services<NodeServices | Reloads>
    gateway?: Services<NodeServices | Reloads | Needs>
  }
  /** Each starts background work with `startWorker` or `every`. */
  workers?: {
    everyNode?: Workers<NodeServices>
    gateway?: Workers<NodeServices | Needs>
  }
}
