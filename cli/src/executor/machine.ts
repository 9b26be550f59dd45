/** `turnkeep executor`: this machine's shell and files. */
import { resolve } from 'node:path'
import { BuiltinConfig, check } from '@turnkeep/contracts'
import { openMachineTools } from '@turnkeep/gateway'
import { CommandError } from '../exit.ts'
import { DEFAULT_CONFIG, DEFAULT_DATA_DIR, invocation } from '../flags.ts'
import { onLauncherGone } from '../serve/launcher.ts'
import { printable } from '../terminal/text.ts'
import { run } from './executor.ts'

export interface ExecutorFlags {
  url: string
  root?: string
  shell: boolean
  sandbox: boolean
  network?: boolean
  readOnly?: string[]
  timeout?: string
  memoryBytes?: string
  processes?: string
  cpuTime?: string
  fileBytes?: string
  tmpBytes?: string
}

export async function offerMachine({ url, root, shell: hasShell, ...shell }: ExecutorFlags): Promise<void> {
  const token = process.env.TURNKEEP_TOKEN?.trim()
  if (!token) {
    throw new CommandError(
      'unauthorized',
      `Set TURNKEEP_TOKEN to a token from "${invocation()} tokens create NAME --role executor".`,
    )
  }
  const builtin = check(BuiltinConfig, { files: { root }, shell })
  if (!builtin.ok) {
    const lines = builtin.mistakes.map(
      ({ path, message }) => `--${String(path[1]).replace(/[A-Z]/g, '-$&').toLowerCase()}: ${message}`,
    )
    throw new CommandError('usage', lines.join('\n'))
  }
  const say = (sentence: string): void => console.error(printable(sentence))
  const privatePaths = ['.env', DEFAULT_CONFIG, DEFAULT_DATA_DIR].map((path) => resolve(path))
  const tools = await openMachineTools({
    builtin: builtin.value,
    hasShell,
    folder: resolve(),
    privatePaths,
    warn: say,
  })

  const stopping = new AbortController()
  const stop = (): void => stopping.abort()
  process.on('SIGINT', stop).on('SIGTERM', stop)
  onLauncherGone(stop)
  await run({
    url,
    token,
    tools: Object.fromEntries(tools.map((tool) => [tool.name, tool])),
    signal: stopping.signal,
    onStatus: ({ detail }) => say(detail),
  })
}
