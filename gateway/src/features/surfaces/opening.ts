/** Opens one surface, and gives it its view of the gateway. */
import {
  agentAndWorkspaceOf,
  type Config,
  issuerOf,
  messageOf,
  type OpenSurface,
  quote,
  SetupError,
  type Surface,
  type SurfaceConfig,
  type SurfaceContext,
} from '@turnkeep/contracts'
import { findListener, hasReceipt, writeListenerState } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { Deferred, Effect, Exit, FiberSet, Predicate, Scope } from 'effect'
import { query } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { commands } from '../commands/commands.ts'
import { callSurface } from '../outbox/delivery-error.ts'
import { decideByButton, runCommand } from './interactions.ts'
import { createListener } from './listener.ts'
import { openModuleSurface } from './module.ts'
import type { OpenedSurface } from './opened.ts'
import { createReceiver } from './receiving.ts'
import { createSequencer } from './sequencer.ts'

type Connected = Exclude<SurfaceConfig, { type: 'module' }>

/** The platforms that are built in. The gateway knows none of them. */
export type Connectors = { [C in Connected as C['type']]?: OpenSurface<C> }

type Services = NodeServices

const CLOSING_MS = 5000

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

export function describeSurface(config: Config, name: string, settings: SurfaceConfig) {
  const { agent, workspace: workspaceId } = agentAndWorkspaceOf(config, settings)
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

export const openSurface = Effect.fnUntraced(function* (
  known: ReturnType<typeof describeSurface>,
  connectors: Connectors,
  folder: string,
) {
  const [node, active] = [yield* NodeInfo, yield* ActiveConfig]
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
    receive: (message) => once(({ sequencer }) => sequencer.receive(message)),
    command: (command) => once(({ opened, receiver }) => runCommand(opened, receiver, command)),
    decide: (press) => once(({ opened }) => decideByButton(opened, press)),
    catchUp: () => inTime(({ sequencer }) => Effect.sync(sequencer.fallBehind)),
    report: (status, detail) => inTime(({ listener }) => Effect.sync(() => listener.report(status, detail))),
    hasReceipt: (id) => run(query((db) => hasReceipt(db, known.ref, id))),
    warn: (message) => inTime(() => Effect.logWarning(redact(message, active.secrets), { surface: name })),
    state: {
      read: async () => (await run(query((db) => findListener(db, known.ref))))?.state ?? undefined,
      async write(value) {
        if (!(await run(query((db) => writeListenerState(db, { ...known.ref, nodeId: node.id }, value)))))
          throw new Error('Another gateway listens to this surface.')
      },
    },
  }

  const attach = Effect.fnUntraced(function* (surface: Surface) {
    const opened: OpenedSurface = { ...known, surface, isListening: () => listener.isListening() }
    const receiver = yield* createReceiver(opened)
    const sequencer = createSequencer(opened, receiver)
    const listener = createListener(opened, sequencer)
    return { opened, receiver, sequencer, listener }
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
