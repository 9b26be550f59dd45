/** The host's paths that the built-in tools must never reach: config, data, modules and skills. Links are resolved first. */
import { readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { type Config, fitsWildcard, type Rule, SetupError } from '@turnkeep/contracts'
import type { SourceContext } from '../source.ts'

const MAX_LINKS = 40

function targetOf(link: string): string | undefined {
  try {
    return readlinkSync(link)
  } catch {
    return undefined
  }
}

/** Where a path leads, or will lead once it exists. */
export function realPathOf(path: string, links = 0): string {
  try {
    return realpathSync.native(path)
  } catch {
    if (dirname(path) === path) return path
    const parent = realPathOf(dirname(path), links)
    const target = links < MAX_LINKS ? targetOf(path) : undefined
    return target ? realPathOf(resolve(parent, target), links + 1) : join(parent, basename(path))
  }
}

/** A folder counts as within itself. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** Whether some call by some agent could run one of these tools on this machine. */
export function couldBeGranted(config: Config, names: readonly string[]): boolean {
  return Object.values(config.agents).some(
    ({ executor, tools: { allow, ask, deny } }) =>
      !executor &&
      names.some((name) => {
        const named = (rule: Rule): boolean => fitsWildcard(rule.tool, name)
        return [...allow, ...ask].some(named) && !deny.some((rule) => named(rule) && !rule.when)
      }),
  )
}

/** A skill in a folder of skills may be a link to somewhere else. */
function withEntries(folder: string): string[] {
  try {
    return [folder, ...readdirSync(folder).map((name) => join(folder, name))]
  } catch {
    return [folder]
  }
}

export function guardedPaths({
  config,
  folder,
  privatePaths,
}: SourceContext): { what: string; path: string }[] {
  const modules = Object.entries(config.tools).flatMap(([name, tool]) =>
    tool.type === 'module' ? [{ what: `the module of tools.${name}`, path: tool.path }] : [],
  )
  const skills = Object.entries(config.agents).flatMap(([name, agent]) =>
    agent.skills
      .flatMap((path) => withEntries(resolve(folder, path)))
      .map((path) => ({ what: `the skills of agents.${name}`, path })),
  )
  return [
    ...privatePaths.map((path) => ({ what: 'Turnkeep’s config or data', path })),
    ...modules,
    ...skills,
  ].map(({ what, path }) => ({ what, path: resolve(folder, path) }))
}

export function rootOf({ config, folder }: SourceContext): string {
  return realPathOf(resolve(folder, config.builtin.files.root))
}

/** A path that only passes through the root counts as overlapping too: an agent could change a link in the root to redirect it. */
function passesThrough(root: string, path: string): boolean {
  return isWithin(root, realPathOf(path)) || (dirname(path) !== path && passesThrough(root, dirname(path)))
}

export function refuseOverlap(context: SourceContext): void {
  const root = rootOf(context)
  for (const { what, path } of guardedPaths(context)) {
    if (!passesThrough(root, path) && !isWithin(realPathOf(path), root)) continue
    throw new SetupError(
      `builtin.files.root: ${root} overlaps ${what} (${path}). Agents write under this root, so give it a folder of its own.`,
    )
  }
}
