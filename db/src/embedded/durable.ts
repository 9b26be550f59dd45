/** Opens PGlite so that a commit has reached the disk. As shipped, it never calls fsync. */
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { PGlite } from '@electric-sql/pglite'

/** The part of Emscripten's file system that is patched. These are internals, so PGlite is pinned. */
interface EmscriptenFs {
  lookupPath(path: string): {
    node: { stream_ops: { fsync?(stream: { nfd?: number; path: string }): number } }
  }
}

const MOUNT_POINT = '/pglite/data'

const SETTINGS = [
  // Emscripten's fdatasync does nothing and cannot be replaced, so the WAL has to use fsync.
  'wal_sync_method=fsync',
  // ANALYZE holds 300 rows for each unit of this setting, and WebAssembly never gives memory back. At the default of
  // 100, the process would grow with its tables until they had 30,000 rows.
  'default_statistics_target=10',
]

function syncPath(path: string): void {
  // Windows cannot open a folder, and journals its entries by itself.
  if (process.platform === 'win32' && fs.statSync(path).isDirectory()) return
  const fd = fs.openSync(path, process.platform === 'win32' ? 'r+' : 'r')
  try {
    fs.fsyncSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

/** Builds the cluster in a sibling folder and then renames that, so that a kill cannot leave half a cluster. */
export async function createCluster(folder: string): Promise<void> {
  const temporary = `${folder}.new`
  fs.rmSync(temporary, { recursive: true, force: true })
  await (await PGlite.create(temporary)).close()
  for (const entry of fs.readdirSync(temporary, { recursive: true, encoding: 'utf8' }))
    syncPath(join(temporary, entry))
  syncPath(temporary)
  fs.renameSync(temporary, folder)
  syncPath(dirname(folder))
}

/** The folder must hold a cluster already. */
export async function openDurable(folder: string): Promise<PGlite> {
  const startParams = [
    ...PGlite.defaultStartParams.filter((p) => p !== '-F'),
    ...SETTINGS.flatMap((s) => ['-c', s]),
  ]
  const pglite = await PGlite.create(folder, { startParams })
  // PGlite's types leave out the internals named above.
  const files = pglite.Module.FS as unknown as EmscriptenFs
  files.lookupPath(`${MOUNT_POINT}/PG_VERSION`).node.stream_ops.fsync = ({ nfd, path }) => {
    // A folder's stream has no descriptor of its own.
    if (nfd === undefined) syncPath(join(folder, path.slice(MOUNT_POINT.length)))
    else fs.fsyncSync(nfd)
    return 0
  }
  return pglite
}
