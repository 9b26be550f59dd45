// Brings a checkout up to date. It runs before anything is installed, so it imports only Node's own modules.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

/** Shows the output only after a failure. A signal ends the command, all that it started, and this process. */
async function runQuietly(command, args) {
  const child = spawn(command, args, {
    cwd: root,
    env: { ...process.env, TURBO_TELEMETRY_DISABLED: '1' },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  })
  const output = []
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => output.push(chunk))
  let received
  const passOn = (signal) => {
    if (!received && child.exitCode === null) process.kill(-child.pid, 'SIGTERM')
    received = signal
  }
  for (const signal of SIGNALS) process.on(signal, passOn)
  const [code] = await once(child, 'close')
  for (const signal of SIGNALS) process.off(signal, passOn)

  if (received) process.kill(process.pid, received)
  else if (code !== 0) process.stderr.write(Buffer.concat(output))
  return code === 0
}

/** By versions, since a pull or an install touches the lock file without changing what it needs. */
function isInstalled() {
  const packagesIn = (file) =>
    existsSync(join(root, file)) ? JSON.parse(readFileSync(join(root, file), 'utf8')).packages : {}
  const installed = packagesIn('node_modules/.package-lock.json')
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) =>
      path === '' || (installed[path] ? installed[path].version === version : optional),
  )
}

function install() {
  console.error('Installing dependencies…')
  // An npm command that runs this script hands its own settings down, so each that matters is stated.
  const settings = ['--include=dev', '--include=optional', '--global=false', '--dry-run=false']
  const command = existsSync(join(root, 'node_modules')) ? ['install', '--no-save'] : ['ci']
  return runQuietly('npm', [...command, '--prefix', root, ...settings, '--ignore-scripts', '--no-audit'])
}

function build() {
  if (!existsSync(join(root, 'dist'))) console.error('Building…')
  return runQuietly(process.execPath, [join(root, 'node_modules/turbo/bin/turbo'), 'run', 'build'])
}

/** Installs what is missing and builds what has changed. Resolves with whether that worked. */
export async function ready() {
  return (isInstalled() || (await install())) && build()
}
