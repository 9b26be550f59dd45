import type { Dirent } from 'node:fs'
import { lstat, opendir } from 'node:fs/promises'
import { join } from 'node:path'
import { type OpenFolder, openFolder } from './confinement.ts'

const MAX_LISTED_ENTRIES = 1000
const MAX_ENTRIES_PER_FOLDER = 20_000
const MAX_DEPTH = 32

export interface Entry {
  /** Open only until the walk takes its next step. */
  folder: OpenFolder
  name: string
  /** Relative to the agent's folder. */
  path: string
  kind: 'file' | 'folder' | 'link' | 'special'
}

export interface Walk {
  recursive: boolean
  signal: AbortSignal
  /** Called for each folder that was not walked to its end. */
  onSkip(path: string): void
}

function kindOf(entry: Dirent): Entry['kind'] {
  if (entry.isSymbolicLink()) return 'link'
  if (entry.isDirectory()) return 'folder'
  return entry.isFile() ? 'file' : 'special'
}

/** Yields entries sorted by name. It follows no link, and enters `.git` only if it starts there. */
export async function* walk(folder: OpenFolder, names: readonly string[], how: Walk): AsyncGenerator<Entry> {
  const entries: Dirent[] = []
  for await (const entry of await opendir(folder.path)) {
    if (entries.push(entry) < MAX_ENTRIES_PER_FOLDER) continue
    how.onSkip(names.join('/') || '.')
    break
  }
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    how.signal.throwIfAborted()
    const { name } = entry
    const path = [...names, name].join('/')
    yield { folder, name, path, kind: kindOf(entry) }
    if (!how.recursive || !entry.isDirectory() || name === '.git') continue
    const inner =
      names.length < MAX_DEPTH && (await openFolder(join(folder.path, name)).catch(() => undefined))
    try {
      if (inner) yield* walk(inner, [...names, name], how)
      else how.onSkip(path)
    } finally {
      if (inner) await inner.handle.close()
    }
  }
}

export function noteOnSkipped(paths: readonly string[]): string[] {
  const more = paths.length > 5 ? ` and ${paths.length - 5} more` : ''
  return paths.length > 0
    ? [`[Too large, too deep or unreadable: ${paths.slice(0, 5).join(', ')}${more}.]`]
    : []
}

async function describe({ folder, name, path, kind }: Entry): Promise<string> {
  if (kind === 'folder') return `${path}/`
  if (kind !== 'file') return `${path} (${kind})`
  const stats = await lstat(join(folder.path, name)).catch(() => undefined)
  return stats ? `${path} (${stats.size} bytes)` : path
}

export async function list(
  folder: OpenFolder,
  names: readonly string[],
  how: Omit<Walk, 'onSkip'>,
): Promise<string> {
  const lines: string[] = []
  const skipped: string[] = []
  for await (const entry of walk(folder, names, { ...how, onSkip: (path) => skipped.push(path) })) {
    if (lines.length === MAX_LISTED_ENTRIES) {
      lines.push(`[These are the first ${MAX_LISTED_ENTRIES} entries.]`)
      break
    }
    lines.push(await describe(entry))
  }
  return [...lines, ...noteOnSkipped(skipped)].join('\n') || '[The folder is empty.]'
}
