/** A file system of a fixed size, in memory and in a mount namespace that ends with the test. */
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, mkdtempSync, rmSync, statfsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestContext } from 'vitest'

export const MIB = 2 ** 20

export const canMount =
  spawnSync('bwrap', ['--bind', '/', '/', '--size', '4096', '--tmpfs', '/tmp', 'true']).status === 0

/** Only `owner` can write to it. By default that is the test's own user. */
export async function smallDisk({ onTestFinished }: TestContext, bytes: number, owner = {}) {
  const mountPoint = mkdtempSync(join(tmpdir(), 'turnkeep-disk-'))
  chmodSync(mountPoint, 0o755)
  const mounts = ['--bind', '/', '/', '--size', String(bytes), '--tmpfs', mountPoint]
  const holder = spawn('bwrap', [...mounts, 'sh', '-c', 'echo $$; exec cat'], { ...owner, cwd: '/' })
  onTestFinished(async () => {
    holder.stdin.end()
    await once(holder, 'close')
    rmSync(mountPoint, { recursive: true })
  })
  const [pid] = await once(holder.stdout, 'data')
  // This path leads into the holder's namespace.
  const path = `/proc/${Number(pid)}/root${mountPoint}`
  const filler = join(path, 'filler')
  return {
    path,
    /** Takes all space but `leftBytes`. */
    fill(leftBytes = 0) {
      const { blocks, bavail, bsize } = statfsSync(path)
      if (blocks * bsize !== bytes) throw new Error(`${path} is not the small disk`)
      const size = String(bavail * bsize - leftBytes)
      spawnSync('sh', ['-c', 'head -c "$0" /dev/zero > "$1"', size, filler], { ...owner, cwd: '/' })
    },
    free: () => void spawnSync('rm', [filler], { ...owner, cwd: '/' }),
  }
}
