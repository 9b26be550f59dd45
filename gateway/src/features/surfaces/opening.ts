/** Opens one surface, and gives it the `SurfaceContext` through which it calls the gateway. */

import { resolve } from 'node:path'
import {
  agentAndWorkspaceOf,
  type Config,
  issuerOf,
  type ModuleSurfaceConfig,
  messageOf,
  type OpenSurface,
  quote,
  SetupError,
  type Surface,
  type SurfaceConfig,
  type SurfaceContext,
} from '@turnkeep/contracts'
import { findListener, hasReceipt, writeListenerState } from '@turnkeep/db'
import { loadModule, redact } from '@turnkeep/runtime'
import { currentProxySettings, openSocket } from '@turnkeep/runtime/network'
import { Deferred, Effect, Exit, FiberSet, Predicate, Scope } from 'effect'
import { query } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo, type NodeServices } from '../../core/node/node.ts'
import { commands } from '../commands/commands.ts'
import { callSurface } from '../outbox/delivery-error.ts'
import { createCatchUp } from './catching-up.ts'
import { decideByButton, runCommand } from './interactions.ts'
import { createListener } from './listener.ts'
import type { OpenedSurface } from './opened.ts'
import { createReceiver } from './receiving.ts'
import { createSequencer } from './sequencer.ts'
import { createSlowEvents } from './slow-events.ts'

function isSurface(value: unknown): value is Surface {
  return Predicate.isObject(value) && typeof value.send === 'function' && typeof value.find === 'function'
}

/** Loads a custom surface from the JavaScript module that the config names. */
async function openModuleSurface(
  context: SurfaceContext<ModuleSurfaceConfig>,
  folder: string,
): Promise<Surface> {
  const { path, export: name, options } = context.options
  const file = resolve(folder, path)
  const exported = await loadModule(folder, file)
  // A CommonJS module's exports may be its default export.
  const open: unknown = exported[name] ?? Object(exported.default)[name]
  if (typeof open !== 'function') {
    throw new SetupError(
      `${file} exports no function as ${quote(name)}. Export one that returns the surface.`,
    )
  }
  const surface: unknown = await open({ ...context, options })
  if (isSurface(surface)) return surface
  throw new SetupError(`The function in ${file} must return an object with the methods "send" and "find".`)
}

type BuiltInSurfaceConfig = Exclude<SurfaceConfig, { type: 'module' }>

/** The built-in platforms. The gateway imports none of them: the caller of `start` passes them in. */
export type Connectors = { [C in BuiltInSurfaceConfig as C['type']]?: OpenSurface<C> }

type Services = NodeServices

const CLOSE_TIMEOUT_MS = 5000

async function createSurface(
  context: SurfaceContext<SurfaceConfig>,
  connectors: Connectors,
  folder: string,
): Promise<Surface> {
  const { options } = context
  if (options.type === 'module') return openModuleSurface({ ...context, options }, folder)
  // The table's type ties each connector to its config, and a lookup loses that.
  const connector = connectors[options.type] as OpenSurface<BuiltInSurfaceConfig> | undefined
  if (!connector) throw new SetupError(`This node has no connector for ${quote(options.type)}.`)
  return connector({ ...context, options })
}

/** Finds the groups that any part of the config names. Every rule writes a group as `group:ISSUER/ID`. */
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
  description: ReturnType<typeof describeSurface>,
  connectors: Connectors,
  folder: string,
) {
  const [node, active] = [yield* NodeInfo, yield* ActiveConfig]
  const { name, settings } = description
  const run = yield* FiberSet.makeRuntimePromise<Services>()
  // A surface may call its context while it is still being opened. Such calls wait for this.
  const ready = yield* Deferred.make<Effect.Success<ReturnType<typeof attach>>>()
  const whenReady = <A, E>(
    work: (parts: Effect.Success<ReturnType<typeof attach>>) => Effect.Effect<A, E, Services>,
  ): Promise<A> => run(Effect.flatMap(Deferred.await(ready), work))
  const whenReadyInBackground = <E>(work: Parameters<typeof whenReady<void, E>>[0]): void =>
    void whenReady(work).catch(() => {})

  const context: SurfaceContext<SurfaceConfig> = {
    name,
    options: settings,
    groups: description.groups,
    commands: Object.entries(commands).map(([name, { summary, argument }]) => ({ name, summary, argument })),
    receive: (message) => whenReady(({ sequencer }) => sequencer.receive(message)),
    receiveChange: (message) => whenReady(({ sequencer }) => sequencer.receiveChange(message)),
    receiveDeletion: (message) => whenReady(({ sequencer }) => sequencer.receiveDeletion(message)),
    acceptEvent: (event, sender) => whenReady(({ slowEvents }) => slowEvents.accept(event, sender)),
    command: (command) => whenReady(({ opened, receiver }) => runCommand(opened, receiver, command)),
    decide: (press) => whenReady(({ opened }) => decideByButton(opened, press)),
    catchUp: () => whenReadyInBackground(({ catchUp }) => Effect.sync(catchUp.fallBehind)),
    report: (status, detail) =>
      whenReadyInBackground(({ listener }) => Effect.sync(() => listener.report(status, detail))),
    hasReceipt: (id) => run(query((db) => hasReceipt(db, description.ref, id))),
    warn: (message) =>
      whenReadyInBackground(() => Effect.logWarning(redact(message, active.secrets), { surface: name })),
    openSocket: currentProxySettings() && (async (url) => openSocket(new URL(url))),
    state: {
      read: async () => (await run(query((db) => findListener(db, description.ref))))?.state ?? undefined,
      async write(value) {
        if (
          !(await run(query((db) => writeListenerState(db, { ...description.ref, nodeId: node.id }, value))))
        )
          throw new Error('Another gateway listens to this surface.')
      },
    },
  }

  const attach = Effect.fnUntraced(function* (surface: Surface) {
    const opened: OpenedSurface = { ...description, surface, isListening: () => listener.isListening() }
    const receiver = yield* createReceiver(opened)
    const catchUp = createCatchUp(opened, receiver)
    const sequencer = createSequencer(opened, receiver, catchUp)
    const slowEvents = yield* createSlowEvents(opened)
    const listener = createListener(opened, catchUp, slowEvents)
    return { opened, receiver, catchUp, sequencer, slowEvents, listener }
  })

  const opening = Effect.tryPromise({
    try: () => createSurface(context, connectors, folder),
    catch: (error) => new SetupError(`surfaces.${name}: ${messageOf(error)}`),
  })
  const surface = yield* Effect.acquireRelease(opening, (surface) =>
    Effect.catch(
      callSurface(CLOSE_TIMEOUT_MS, () => surface.close?.()),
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
