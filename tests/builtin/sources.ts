/** The built-in sources without a node around them. */
import { spawnSync } from 'node:child_process'
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Config } from '@turnkeep/contracts'
import { tryOnce } from '../../runtime/src/tools/execution.ts'
import { openFileTools } from '../../runtime/src/tools/files/source.ts'
import { openShellTool } from '../../runtime/src/tools/shell/source.ts'
import { configFor } from '../rig/config.ts'

export function put(path: string, content: string | Buffer = '') {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content)
  return path
}

export const configWith = (parts = {}) =>
  Config.parse(
    configFor(
      { baseUrl: 'http://127.0.0.1:1' },
      { agents: { helper: { tools: { allow: ['file_*', 'shell'] } } }, ...parts },
    ),
  )

/** The kind is `ok`, `error` (a result that says so), `refused` (nothing happened) or `broke` (unknown). */
export async function attempt(tool, input, { signal = new AbortController().signal, ...who } = {}) {
  const principal = { kind: 'service', name: 'shop', role: 'app' }
  const facts = { workspace: 'default', agent: 'helper', audience: 'workspace', principal, ...who }
  const last = await tryOnce(tool, input, facts, signal)
  if (last.kind !== 'answered') return { ...last, text: last.reason }
  return { kind: last.result.isError ? 'error' : 'ok', ...last.result }
}

export async function openSources(place: string, parts = {}, origin = {}) {
  const folder = realpathSync(place)
  const alerts = new Map()
  const context = {
    config: configWith(parts),
    folder,
    privatePaths: ['turnkeep.yaml', '.env', '.turnkeep'].map((name) => join(folder, name)),
    variables: {},
    version: '0.0.0',
    log() {},
    alert: (subject, problem) => alerts.set(subject, problem),
    compareWithPeers: async () => [],
    ...origin,
  }
  const [agent] = Object.values(context.config.agents)
  const tools = [await openFileTools(context), await openShellTool(context)].flatMap((source) =>
    source.tools(agent),
  )
  const call = (name, input, more?) =>
    attempt(
      tools.find((tool) => tool.name === name),
      input,
      more,
    )
  return {
    folder,
    alerts,
    call,
    sh: (command, more?) => call('shell', { command }, more),
    own: (path = '') => join(folder, 'turnkeep-files/default/helper/workspace', path),
  }
}

/** Installed is not enough: many containers forbid the namespaces. */
const hasSandbox = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0

export const needSandbox = ({ skip }) => skip(!hasSandbox, 'bubblewrap is missing or cannot run here')
