// Serves, and after each change to a room's source builds and serves anew. Arguments go to `turnkeep serve`.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, watch } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ready, root } from './ready.js'

/** An editor or a pull writes several files in a row. */
const SETTLE_MS = 100

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const rooms = manifest.workspaces.flatMap((pattern) => {
  if (!pattern.endsWith('/*')) return [join(root, pattern)]
  const parent = join(root, pattern.slice(0, -2))
  return readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(parent, entry.name))
})

const foldersOf = (folder) => [
  folder,
  ...readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^(\.|dist$|node_modules$)/.test(entry.name))
    .flatMap((entry) => foldersOf(join(folder, entry.name))),
]

/** Watches each folder by itself: on Linux, a recursive watch loses a file that an editor has replaced. */
function nextChange() {
  const watchers = []
  return new Promise((resolve) => {
    const notice = (_event, name) => {
      if (!/^\.|~$|^dist$|^node_modules$|\.test\.ts$|\.md$/.test(name ?? '')) resolve()
    }
    for (const folder of rooms.flatMap(foldersOf)) watchers.push(watch(folder, notice))
  }).then(() => {
    for (const watcher of watchers) watcher.close()
  })
}

function serve() {
  const args = [join(root, manifest.bin.turnkeep), 'serve', ...process.argv.slice(2)]
  const server = spawn(process.execPath, args, { stdio: 'inherit' })
  const exited = once(server, 'exit')
  return async () => {
    server.kill('SIGTERM')
    await exited
  }
}

let stopServer
let quitting = false
async function quit() {
  quitting = true
  await stopServer?.()
  process.exit(0)
}

// During a build there is no server, and `ready` ends this process after a signal.
while (!quitting) {
  const changed = nextChange()
  if (await ready()) stopServer = serve()
  else console.error('The build failed. Waiting for a change…')
  process.on('SIGINT', quit).on('SIGTERM', quit)
  await changed
  console.error('Rebuilding…')
  await Promise.all([stopServer?.(), sleep(SETTLE_MS)])
  if (!quitting) process.off('SIGINT', quit).off('SIGTERM', quit)
}
