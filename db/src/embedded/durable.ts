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
async function createCluster(folder: string): Promise<void> {
  const temporary = `${folder}.new`
  fs.rmSync(temporary, { recursive: true, force: true })
  await (await PGlite.create(temporary)).close()
  for (const entry of fs.readdirSync(temporary, { recursive: true, encoding: 'utf8' }))
    syncPath(join(temporary, entry))
  syncPath(temporary)
  fs.renameSync(temporary, folder)
  syncPath(dirname(folder))
}

export async function openDurable(folder: string): Promise<PGlite> {
  if (!fs.existsSync(folder)) await createCluster(folder)
  // Emscripten's fdatasync does nothing and cannot be replaced, so the WAL has to use fsync.
  const startParams = [...PGlite.defaultStartParams.filter((p) => p !== '-F'), '-c', 'wal_sync_method=fsync']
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
