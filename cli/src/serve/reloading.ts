/** Reloads the config when one of its files changes, and on SIGHUP. */
import { statSync, watchFile } from 'node:fs'
import { join, resolve } from 'node:path'
import { isatty } from 'node:tty'
import type { RunningNode } from '@turnkeep/gateway'
import type { Logger } from 'pino'
import { readDotEnv } from '../config/dot-env.ts'
import { givenEnvironment } from '../config/environment.ts'
import { type LoadedConfig, loadConfig, USUAL_FILES } from '../config/load.ts'
import { originOf } from './origin.ts'

/** Polling sees a file that is replaced, or swapped behind a link or a mount. Watching it would not. */
const POLL_MS = 250
/** An editor may write a file in parts, and half a config can be a valid one. */
const QUIET_MS = 2 * POLL_MS

/** SIGHUP also comes when the terminal closes, and then it still ends the process. */
function onHangUp(reload: () => Promise<void>): void {
  const terminals = [0, 1, 2].filter((fd) => isatty(fd))
  process.on('SIGHUP', () =>
    terminals.every((fd) => isatty(fd)) ? reload() : process.kill(process.pid, 'SIGTERM'),
  )
}

/** Node cannot unload a module. */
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

/** `.env` may also hold what flags do. */
async function editedSettings({ folder }: LoadedConfig): Promise<string[]> {
  const now = { ...(await readDotEnv(['.', folder])), ...givenEnvironment() }
  const names = Object.keys({ ...now, ...process.env }).filter((name) => name.startsWith('TURNKEEP_'))
  return names.filter((name) => (now[name]?.trim() || undefined) !== process.env[name]?.trim())
}

/** It starts before the node has, so that it misses no edit. Gives the way to the config that is in force. */
export function keepConfigFresh(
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
    const isTaken = await (await node.catch(() => undefined))?.reload(async () => {
      // Once there was a file, a missing one is a mistake, and no reason to run the demo.
      loaded = await loadConfig(current.file, givenEnvironment())
      const keys = [...(await editedSettings(loaded)), ...editedModules(loaded, modules)]
      if (keys.length > 0) logger.warn({ keys }, 'These changes need a restart')
      return { config: loaded.config, origin: originOf(loaded, dataDir) }
    })
    if (isTaken) current = loaded
  }

  let quiet: NodeJS.Timeout | undefined
  const files = [...(first.file ? [first.file] : USUAL_FILES), '.env', join(first.folder, '.env')]
  for (const path of new Set(files.map((path) => resolve(path)))) {
    watchFile(path, { interval: POLL_MS, persistent: false }, (now, before) => {
      // It is also called once for a file that is not there.
      if (now.ino === 0 && before.ino === 0) return
      clearTimeout(quiet)
      quiet = setTimeout(reload, QUIET_MS)
    })
  }
  onHangUp(reload)
  return () => current
}
