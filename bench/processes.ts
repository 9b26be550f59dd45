/** The processes that a benchmark measures. */
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { SERVER_TOKEN } from '../tests/rig/api.ts'

export interface Started {
  url: string
  pid: number
  stop(): Promise<void>
}

export const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

/** Resolves at the first line of output that holds a URL. Later lines are read and dropped. */
function start(args: string[], cwd?: string): Promise<Started> {
  const env = { PATH: process.env.PATH, TURNKEEP_TOKEN: SERVER_TOKEN }
  const child = spawn(process.execPath, args, { cwd, env })
  const exited = once(child, 'close')
  const stop = async () => void (child.kill('SIGTERM') && (await exited))
  let errors = ''
  child.stderr.on('data', (text) => {
    errors += text
  })
  return new Promise((resolve, reject) => {
    const lines = createInterface(child.stdout).on('line', (line) => {
      const { url } = line.startsWith('{') ? JSON.parse(line) : {}
      if (!url) return
      lines.close()
      child.stdout.resume()
      resolve({ url, stop, pid: Number(child.pid) })
    })
    exited.then(() => reject(new Error(`${args.join(' ')} exited: ${errors}`)), reject)
  })
}

export const startModel = (): Promise<Started> =>
  start(['--import', import.meta.resolve('tsx'), pathOf('instant-model.ts')])

/** The product as it is built in `checkout`, with the config that is in `folder`. */
export const startCheckout = (checkout: string, folder: string, ...flags: string[]): Promise<Started> =>
  start([join(checkout, 'dist/turnkeep.js'), 'serve', '--port', '0', ...flags], folder)

/** This checkout's product. */
export const startTurnkeep = (folder: string, ...flags: string[]): Promise<Started> =>
  startCheckout(pathOf('..'), folder, ...flags)

/** The same, with `stall-probe.js` in its process. */
export const startProbedTurnkeep = (folder: string, ...flags: string[]): Promise<Started> =>
  start(
    ['--import', pathOf('stall-probe.js'), pathOf('../dist/turnkeep.js'), 'serve', '--port', '0', ...flags],
    folder,
  )

export const startPeer = (file: string, ...args: string[]): Promise<Started> =>
  start([pathOf(`peers/${file}`), ...args])

/** Into a folder of their own, so that they stay out of the normal install. */
export function installPeers(): void {
  const flags = ['--no-package-lock', '--ignore-scripts', '--no-audit', '--no-fund', '--silent']
  execFileSync('npm', ['install', '--prefix', pathOf('peers'), ...flags], { stdio: 'inherit' })
}
