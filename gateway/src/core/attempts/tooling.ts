/** A turn keeps the agent, models and tools that it started with until it ends or waits. Only its policy can tighten. */
import type { Config, SetupError } from '@turnkeep/contracts'
import type { ConfigOrigin, SourceContext } from '@turnkeep/runtime'
import { Models, Toolbox } from '@turnkeep/runtime'
import { Context, Effect, Layer, Scope } from 'effect'
import { ActiveConfig } from '../node/node.ts'
import { openRefCounted, type RefCounted } from '../node/ref-counted.ts'
import { type LoadedConfig, Reloads } from '../node/reloads.ts'
import { credentialsFor } from './credentials.ts'

export interface Tools {
  config: Config
  services: Context.Context<Models | Toolbox>
}

export type NodeSourceContext = Omit<SourceContext, keyof ConfigOrigin | 'config'>

export class Tooling extends Context.Service<
  Tooling,
  {
    /** The models and tools of the active config. They stay open for as long as the caller's scope does. */
    readonly borrow: Effect.Effect<Tools, never, Scope.Scope>
  }
>()('turnkeep/Tooling') {
  /** `ofNode` is what the sources of tools need of the node, whatever the config. */
  static layer(ofNode: NodeSourceContext): Layer.Layer<Tooling, SetupError, ActiveConfig | Reloads> {
    return Layer.effect(
      Tooling,
      Effect.gen(function* () {
        const [active, reloads] = [yield* ActiveConfig, yield* Reloads]
        const { secrets } = active
        const owner = yield* Scope.fork(yield* Effect.scope, 'parallel')
        const open = ({ config, origin }: LoadedConfig): Effect.Effect<Tools, SetupError, Scope.Scope> => {
          const credentials = credentialsFor(config, ofNode.credentials, active)
          const layer = Layer.merge(
            Models.layer(config.providers, origin.code?.providers, secrets),
            Toolbox.layer({ ...origin, ...ofNode, config, credentials }, secrets),
          )
          return Effect.map(Layer.build(layer), (services) => ({ config, services }))
        }
        let current: RefCounted<Tools>
        yield* reloads.follow((loaded) =>
          Effect.map(openRefCounted(owner, open(loaded)), (next) =>
            Effect.sync(() => {
              current = next
            }),
          ),
        )
        return { borrow: Effect.suspend(() => Effect.as(current.retain, current.value)) }
      }),
    )
  }
}
