import { resolve } from 'node:path'
import {
  type ModuleSurfaceConfig,
  quote,
  SetupError,
  type Surface,
  type SurfaceContext,
} from '@turnkeep/contracts'
import { loadModule } from '@turnkeep/runtime'
import { Predicate } from 'effect'

function isSurface(value: unknown): value is Surface {
  return Predicate.isObject(value) && typeof value.send === 'function' && typeof value.find === 'function'
}

export async function openModuleSurface(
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
