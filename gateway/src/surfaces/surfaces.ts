/** Opens the config's surfaces for as long as the node runs. A new type of surface is one entry in `openers`. */
import { type Config, type DeliverySettings, SetupError, type Surface } from '@turnkeep/contracts'
import { Effect, type Scope } from 'effect'
import { openModuleSurface } from './module.ts'

export interface OpenedSurface {
  surface: Surface
  settings: DeliverySettings
}

const CLOSING_MS = 5000

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const openSurfaces = Effect.fnUntraced(function* (
  config: Config,
  folder: string,
): Effect.fn.Return<ReadonlyMap<string, OpenedSurface>, SetupError, Scope.Scope> {
  const opened = new Map<string, OpenedSurface>()
  for (const [name, entry] of Object.entries(config.surfaces)) {
    const open = Effect.tryPromise({
      try: () =>
        entry.type === 'module'
          ? openModuleSurface(name, entry, folder)
          : Promise.reject(new Error('This type is not built in.')),
      catch: (error) => new SetupError(`surfaces.${name}: ${messageOf(error)}`),
    })
    const surface = yield* Effect.acquireRelease(open, (surface) =>
      Effect.tryPromise(async () => surface.close?.()).pipe(
        Effect.timeout(CLOSING_MS),
        Effect.catch(() => Effect.logWarning('A surface did not close', { surface: name })),
      ),
    )
    opened.set(name, { surface, settings: entry.delivery })
  }
  return opened
})
