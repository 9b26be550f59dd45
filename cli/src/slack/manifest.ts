import { withoutEndSlash } from '@turnkeep/contracts'
import { slackManifest } from '@turnkeep/slack'
import { CommandError } from '../exit.ts'

interface ManifestFlags {
  mode?: 'socket' | 'events'
  publicUrl?: string
  surface: string
  name: string
  command: string
}

function requestUrlOf({ mode, publicUrl = '', surface }: ManifestFlags): string | undefined {
  if (mode !== 'events' && publicUrl === '') return undefined
  if (mode === 'socket') throw new CommandError('usage', 'Socket Mode needs no --public-url.')
  if (!URL.canParse(publicUrl) || !/^https?:\/\/[^?#]+$/.test(publicUrl))
    throw new CommandError('usage', 'The Events API needs --public-url, such as https://agents.example.com.')
  return `${withoutEndSlash(publicUrl)}/surfaces/${encodeURIComponent(surface)}/events`
}

export function printManifest(flags: ManifestFlags): void {
  const name = flags.name.trim()
  const command = flags.command.replace(/^\/?/, '/')
  if (name === '' || name.length > 35) throw new CommandError('usage', '--name takes 1 to 35 characters.')
  if (!/^\/[a-z0-9_-]{1,31}$/.test(command))
    throw new CommandError('usage', '--command takes up to 31 lower-case letters, digits, "-" and "_".')
  console.log(JSON.stringify(slackManifest({ name, command, requestUrl: requestUrlOf(flags) }), null, 2))
}
