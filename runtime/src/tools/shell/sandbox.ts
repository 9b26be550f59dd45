/** What a command sees: the system's programs, read-only, and its own folder. Nothing else is mounted. */
import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join, relative, resolve } from 'node:path'
import { SetupError } from '@turnkeep/contracts'
import { guardedPaths, isWithin, realPathOf, rootOf } from '../files/boundaries.ts'
import { FOLDER_IN_SANDBOX } from '../files/confinement.ts'
import type { SourceContext } from '../source.ts'
import { INFO_DESCRIPTOR } from './command.ts'
import { limitArguments } from './limits.ts'

const PROGRAMS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64']
const inEtc = (...names: string[]): string[] => names.map((name) => `/etc/${name}`)
const SETTINGS = inEtc(
  'alternatives',
  'ld.so.cache',
  'localtime',
  'passwd',
  'group',
  'nsswitch.conf',
  'os-release',
)
const NETWORK_SETTINGS = inEtc(
  'resolv.conf',
  'hosts',
  'ssl/certs',
  'ssl/cert.pem',
  'pki/tls/certs',
  'pki/ca-trust',
)
/** Some system users have one of these as their home, and no command runs without them. */
const ESSENTIAL = /^(\/usr(\/local)?)?(\/(s?bin|lib\d*))?$/

/** Undefined when it is not installed. Never looked up in the `PATH` that the config gives to commands. */
export function findBwrap({ config, folder }: SourceContext): string | undefined {
  const { bwrap } = config.builtin.shell
  const places = bwrap.includes('/') ? [folder] : (process.env.PATH ?? '').split(delimiter)
  return places.map((place) => resolve(place, bwrap)).find((path) => existsSync(path))
}

const extraPaths = ({ config, folder }: SourceContext): string[] =>
  config.builtin.shell.readOnly.map((path) => resolve(folder, path))

const privateRealPaths = (context: SourceContext): string[] => [
  rootOf(context),
  ...context.privatePaths.map((path) => realPathOf(path)),
]

export function checkExtraPaths(context: SourceContext): void {
  for (const path of extraPaths(context)) {
    const refusal = (reason: string): SetupError =>
      new SetupError(`builtin.shell.readOnly: ${path} ${reason}.`)
    const real = realPathOf(path)
    if (!existsSync(path)) throw refusal('does not exist')
    if (real === '/' || isWithin('/proc', real)) throw refusal('would show the host’s processes')
    if (privateRealPaths(context).some((hidden) => isWithin(hidden, real)))
      throw refusal('is part of Turnkeep’s config, its data or the agents’ folders')
  }
}

/** An empty folder in memory. Without a size, it could take half of the host's. */
const memoryFolder = (path: string, bytes: number): string[] => ['--size', String(bytes), '--tmpfs', path]

/** The arguments that mount a path, and mask each `hidden` path inside it. */
function mountReadOnly(path: string, hidden: readonly string[]): string[] {
  const real = realPathOf(path)
  const inside = hidden.filter((one) => isWithin(real, one) && existsSync(one))
  const covers = inside
    .filter((one) => !inside.some((outer) => outer !== one && isWithin(outer, one)))
    .flatMap((one) => {
      const place = join(path, relative(real, one))
      return statSync(one).isDirectory() ? memoryFolder(place, 1) : ['--ro-bind', '/dev/null', place]
    })
  return ['--ro-bind', real, path, ...covers]
}

/** Worked out for each command, as a `.env` may appear at any time. Without `folder`, the command runs in an empty one. */
export function sandboxArguments(context: SourceContext, folder?: string): string[] {
  const settings = context.config.builtin.shell
  const { network, tmpBytes } = settings
  const homes = [homedir(), context.folder]
    .map((path) => realPathOf(path))
    .filter((path) => !ESSENTIAL.test(path))
  const system = [...PROGRAMS, ...SETTINGS, ...(network ? NETWORK_SETTINGS : [])].filter((path) =>
    existsSync(path),
  )
  const guarded = [rootOf(context), ...guardedPaths(context).map(({ path }) => realPathOf(path))]
  // A path that `readOnly` names is mounted even if it is a home folder or holds skills.
  const hiddenIn = (path: string): string[] => [
    ...privateRealPaths(context),
    ...homes.filter((home) => home !== realPathOf(path)),
  ]
  return [
    ...['--unshare-all', ...(network ? ['--share-net'] : []), '--die-with-parent', '--cap-drop', 'ALL'],
    // In a user namespace of its own, a command could mount a folder in memory that has no limit.
    ...['--unshare-user', '--disable-userns'],
    ...['--hostname', 'sandbox', '--info-fd', String(INFO_DESCRIPTOR), ...memoryFolder('/tmp', tmpBytes)],
    ...system.flatMap((path) => mountReadOnly(path, [...guarded, ...homes])),
    ...extraPaths(context).flatMap((path) => mountReadOnly(path, hiddenIn(path))),
    ...['--proc', '/proc', '--dev', '/dev', ...memoryFolder('/dev/shm', tmpBytes), '--remount-ro', '/dev'],
    ...(folder ? ['--bind', folder, FOLDER_IN_SANDBOX] : ['--dir', FOLDER_IN_SANDBOX]),
    ...['--chdir', FOLDER_IN_SANDBOX, '--remount-ro', '/', '--'],
    ...limitArguments(settings),
  ]
}
