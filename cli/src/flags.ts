/** The flags that several commands share. */
import { type Command, InvalidArgumentError, Option } from 'commander'

export const DEFAULT_CONFIG = 'turnkeep.yaml'
export const DEFAULT_DATA_DIR = '.turnkeep'
export const DEFAULT_HOST = '127.0.0.1'
export const DEFAULT_PORT = 7420

export interface RemoteFlags {
  url?: string
  dataDir: string
}

export interface JsonFlag {
  json?: boolean
}

export type ItemFlags = RemoteFlags & JsonFlag
export type ListFlags = ItemFlags & { workspace?: string; limit: number }

export interface AddressFlags {
  agent?: string
  thread?: string
  conversation?: string
}

/** An option that can also be set by an environment variable: `--data-dir` by `TURNKEEP_DATA_DIR`. */
export function option(flags: string, description: string): Option {
  const flag = new Option(flags, description)
  return flag.env(`TURNKEEP_${flag.name().replaceAll('-', '_').toUpperCase()}`)
}

export function parseCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('It must be a whole number above 0.')
}

/** Parses comma-separated names, from a flag that may also be repeated. */
export function parseNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)]
}

/** A subcommand that calls a running server. */
export function remoteCommand(
  parent: Command,
  usage: string,
  description: string,
  isDefault = false,
): Command {
  const server = (flag: Option): Option => flag.helpGroup('Server (the token is read from TURNKEEP_TOKEN):')
  return parent
    .command(usage, { isDefault })
    .description(description)
    .addOption(server(option('--url <url>', 'its address; without one, that of the data folder’s server')))
    .addOption(
      server(option('--data-dir <dir>', 'where a local one left its address and token')).default(
        DEFAULT_DATA_DIR,
      ),
    )
}

/** A subcommand that prints one thing. */
export function itemCommand(parent: Command, usage: string, description: string): Command {
  return remoteCommand(parent, usage, description).option('--json', 'print it as JSON')
}

/** Adds the flags of a command that prints a list. */
export function withListFlags(command: Command): Command {
  return command
    .option('--workspace <name>', 'only those of this workspace')
    .option('--limit <count>', 'the most to show', parseCount, 50)
    .option('--json', 'print one JSON object a line')
}

/** The subcommand `list`, which also runs when no subcommand is named. */
export function listCommand(parent: Command, description: string): Command {
  return withListFlags(remoteCommand(parent, 'list', description, true))
    .allowExcessArguments()
    .hook('preAction', ({ args: [word] }) => {
      const names = parent.commands.map((command) => command.name()).join(', ')
      if (word !== undefined) parent.error(`error: unknown command '${word}'. The choices are: ${names}.`)
    })
}

/** Adds the flags that say which conversation is meant. */
export function withAddressFlags(command: Command): Command {
  return command
    .addOption(option('--agent <name>', 'the agent; without one, the default agent'))
    .addOption(option('--thread <key>', 'your own name for a conversation, new or old'))
    .option('--conversation <id>', 'an existing conversation, in place of an agent and a thread')
}

/** The words with which this user runs Turnkeep, for messages that suggest a command. */
export function invocation(): string {
  return process.env.npm_command === undefined ? 'turnkeep' : 'npx turnkeep'
}
