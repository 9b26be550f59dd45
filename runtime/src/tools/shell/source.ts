import {
  formatDuration,
  type ShellConfig,
  type Tool,
  ToolRefusal,
  type ToolResult,
} from '@turnkeep/contracts'
import { z } from 'zod'
import { DEADLINE_GRACE_MS } from '../execution.ts'
import { couldBeGranted } from '../files/boundaries.ts'
import { FOLDER_IN_SANDBOX } from '../files/confinement.ts'
import { codeOf } from '../files/failures.ts'
import { openVolume } from '../files/volume.ts'
import { flowSettingsOfShell, NO_NETWORK } from '../flow.ts'
import type { OpenSource, SourceContext } from '../source.ts'
import { type CommandResult, type Launch, runCommand } from './command.ts'
import { describeLimits, limitNotes } from './limits.ts'
import { checkExtraPaths, findBwrap, sandboxArguments } from './sandbox.ts'

const NAME = 'shell'
const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'
const PROBE_TIMEOUT_MS = 10_000

/** Linux takes 128 KiB in one argument. */
const Input = z.strictObject({ command: z.string().min(1).max(32_000) })

const noSandbox = (reason: string): ToolRefusal =>
  new ToolRefusal(
    `The shell does not run without its sandbox: ${reason}. An operator can install bubblewrap 0.8 or later (Linux: apt install ` +
      'bubblewrap) and allow it user namespaces, or set builtin.shell.sandbox to false, which lets commands do ' +
      'all that Turnkeep’s user can.',
  )

function launchOf(context: SourceContext, folder: string | undefined): Launch {
  const settings = context.config.builtin.shell
  const { sandbox, env } = settings
  const envAt = (HOME: string): Launch['env'] => ({ PATH, HOME, LANG: 'C.UTF-8', TERM: 'dumb', ...env })
  if (!sandbox && folder) return { sandbox: [], cwd: folder, env: envAt(folder) }
  const bwrap = findBwrap(context)
  if (!bwrap) throw noSandbox('bwrap was not found')
  return {
    sandbox: [bwrap, ...sandboxArguments(context, folder)],
    limits: settings,
    cwd: '/',
    env: envAt(FOLDER_IN_SANDBOX),
  }
}

/** Throws a `ToolRefusal` when none of the command ran. */
async function execute(
  context: SourceContext,
  command: string,
  folder: string | undefined,
  signal: AbortSignal,
): Promise<CommandResult> {
  const launch = launchOf(context, folder)
  const result = await runCommand(command, launch, signal).catch((error: unknown) => {
    throw new ToolRefusal(`The command was not started (${codeOf(error) ?? 'the call was stopped'}).`)
  })
  if (result.started || result.killed) return result
  const reason = result.output.trim().replace(/\.$/, '') || `exit code ${result.exitCode}`
  throw launch.sandbox.length > 0
    ? noSandbox(reason)
    : new ToolRefusal(`The command was not started (${reason}).`)
}

function resultOf(
  { killed, passedLimit, exitCode, output: printed }: CommandResult,
  settings: ShellConfig,
): ToolResult {
  const { sandbox, network, timeout } = settings
  const notes = sandbox && !passedLimit ? limitNotes(settings, exitCode, printed) : []
  const output = notes.length > 0 ? [printed.trimEnd(), ...notes].join('\n').trimStart() : printed
  if (!killed && exitCode === 0) return { text: output || '[The command succeeded and printed nothing.]' }
  if (!killed)
    return { isError: true, text: `The command ended with exit code ${exitCode}.\n${output}`.trimEnd() }
  const stopped = passedLimit
    ? `The command was killed, because it used more than ${describeLimits(settings)[passedLimit]}.`
    : `The command was killed after ${formatDuration(timeout)}.`
  // The command may have had effects outside its folder, which the model cannot check. So the outcome is unknown.
  if (network || !sandbox) throw new Error(`${stopped} Its output ended with: ${output.slice(-2000)}`)
  return { isError: true, text: `${stopped} What it wrote to files until then remains.\n${output}`.trimEnd() }
}

/** Tries the sandbox at start-up, so that operators hear of a problem before the first call fails. */
async function probe(context: SourceContext): Promise<string | null> {
  const problem = await execute(context, 'true', undefined, AbortSignal.timeout(PROBE_TIMEOUT_MS)).then(
    () => null,
    (error: Error) => error.message,
  )
  if (problem) context.log('warn', problem)
  context.alert('builtin.shell', problem)
  return problem
}

export const openShellTool: OpenSource = async (context) => {
  const settings = context.config.builtin.shell
  const folderOf = await openVolume(context, [NAME])
  let problem: string | null = null
  if (couldBeGranted(context.config, [NAME])) {
    checkExtraPaths(context)
    if (settings.sandbox) problem = await probe(context)
    else {
      context.log('warn', 'builtin.shell.sandbox is false: commands can do all that Turnkeep’s user can.')
      context.alert('builtin.shell', null)
    }
  }
  const hasNetwork = settings.network || !settings.sandbox
  const tool: Tool = {
    ...flowSettingsOfShell(hasNetwork, settings),
    folder: 'both',
    name: NAME,
    description:
      'Run a shell command in your folder. Only files there last from one command to the next, and background ' +
      `processes end with the command. It is killed after ${formatDuration(settings.timeout)}.` +
      (settings.sandbox ? ` It may use ${Object.values(describeLimits(settings)).join(', ')}.` : '') +
      (hasNetwork ? '' : ` ${NO_NETWORK}`),
    input: z.toJSONSchema(Input),
    effect: 'unsafe',
    timeout: settings.timeout + DEADLINE_GRACE_MS,
    async run(input, call) {
      const { command } = Input.parse(input)
      if (command.includes('\0')) throw new ToolRefusal('A command cannot hold a NUL character.')
      const deadline = AbortSignal.timeout(settings.timeout)
      const result = await execute(
        context,
        command,
        await folderOf(call),
        AbortSignal.any([call.signal, deadline]),
      )
      if (result.killed && !result.passedLimit && !deadline.aborted) throw call.signal.reason
      return resultOf(result, settings)
    },
  }
  return {
    tools: (agent) => (agent.executor ? [] : [tool]),
    unusable: () => (problem ? [[NAME, problem]] : []),
  }
}
