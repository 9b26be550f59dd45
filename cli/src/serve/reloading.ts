/** Reloads the config when one of its files changes, and on SIGHUP. */
import { statSync, watchFile } from 'node:fs'
import { join, resolve } from 'node:path'
import { isatty } from 'node:tty'
import type { RunningNode } from '@turnkeep/gateway'
import type { Logger } from 'pino'
import { readDotEnv } from '../config/dot-env.ts'
import { givenEnvironment } from '../config/environment.ts'
import { DEFAULT_FILES, type LoadedConfig, loadConfig } from '../config/load.ts'
import { originOf } from './origin.ts'

/** Polling sees a file that is replaced, or swapped behind a link or a mount. Watching it would not. */
const POLL_MS = 250
/**
 * A reload waits until the files have not changed for this long: an editor may write in parts, and half a config can
 * be valid.
 */
const DEBOUNCE_MS = 2 * POLL_MS

/** SIGHUP also comes when the terminal closes. In that case it ends the process instead of reloading. */
function onHangUp(reload: () => Promise<void>): void {
  const terminals = [0, 1, 2].filter((fd) => isatty(fd))
  process.on('SIGHUP', () =>
    terminals.every((fd) => isatty(fd)) ? reload() : process.kill(process.pid, 'SIGTERM'),
  )
}

/**
 * The config's modules that were edited since they were loaded. They need a restart, as Node cannot unload a module.
 */
function editedModules(
  { config, folder }: LoadedConfig,
  loadedAt: Map<string, number | undefined>,
): string[] {
  const entries = [...Object.values(config.tools), ...Object.values(config.surfaces)]
  const paths = new Set(entries.flatMap((entry) => (entry.type === 'module' ? entry.path : [])))
  return [...paths].filter((path) => {
    const at = statSync(resolve(folder, path), { throwIfNoEntry: false })?.mtimeMs
    if (loadedAt.get(path) === undefined) loadedAt.set(path, at)
    return loadedAt.get(path) !== at
  })
}

/** The `TURNKEEP_` variables that have changed in `.env`. They act as flags, so they need a restart. */
async function editedSettings({ folder }: LoadedConfig): Promise<string[]> {
  const now = { ...(await readDotEnv(['.', folder])), ...givenEnvironment() }
  const names = Object.keys({ ...now, ...process.env }).filter((name) => name.startsWith('TURNKEEP_'))
  return names.filter((name) => (now[name]?.trim() || undefined) !== process.env[name]?.trim())
}

/** Starts watching before the node is ready, so that no edit is missed. Returns a getter for the config in force. */
export function watchConfig(
  node: Promise<RunningNode>,
  first: LoadedConfig,
  dataDir: string,
  logger: Logger,
): () => LoadedConfig {
  let current = first
  const modules = new Map<string, number | undefined>()
  editedModules(first, modules)

  async function reload(): Promise<void> {
    let loaded = current
    const isAccepted = await (await node.catch(() => undefined))?.reload(async () => {
      // If there was a file before, a missing file is a mistake, and no reason to run the demo.
      loaded = await loadConfig(current.file, givenEnvironment())
      const keys = [...(await editedSettings(loaded)), ...editedModules(loaded, modules)]
      if (keys.length > 0) logger.warn({ keys }, 'These changes need a restart')
      return { config: loaded.config, origin: originOf(loaded, dataDir) }
    })
    if (isAccepted) current = loaded
  }

  let debounce: NodeJS.Timeout | undefined
  const files = [...(first.file ? [first.file] : DEFAULT_FILES), '.env', join(first.folder, '.env')]
  for (const path of new Set(files.map((path) => resolve(path)))) {
    watchFile(path, { interval: POLL_MS, persistent: false }, (now, before) => {
      // `watchFile` also calls this once for a file that does not exist.
      if (now.ino === 0 && before.ino === 0) return
      clearTimeout(debounce)
      debounce = setTimeout(reload, DEBOUNCE_MS)
    })
  }
  onHangUp(reload)
  return () => current
}
