import type { Capabilities, Health, PartHealth } from '@turnkeep/contracts'
import { invocation } from '../flags.ts'

export interface Finding {
  check: 'config' | 'server' | 'database' | 'provider' | 'mcp' | 'sandbox' | 'connector' | 'agent' | 'nodes'
  subject: string
  status: 'ok' | 'warn' | 'fail' | 'skip'
  detail: string | null
  fix: string | null
}

type About = Pick<Finding, 'check' | 'subject'>

export const found = (
  about: About,
  status: Finding['status'],
  detail: string | null = null,
  fix: string | null = null,
): Finding => ({ ...about, status, detail, fix })

/** A `SetupError` names its own fix. Any other error is a defect. */
export function failure(about: About, error: unknown, fix: string): Finding {
  if (error instanceof Error && error.name === 'SetupError') return found(about, 'fail', error.message, fix)
  throw error
}

export function fromHealth(about: About, { status, detail, fix }: Health): Finding {
  const unknown = fix === null ? 'skip' : 'warn'
  return found(about, ({ ok: 'ok', degraded: 'warn', down: 'fail', unknown } as const)[status], detail, fix)
}

/** A server that runs is of no use until a rule grants one of its tools, whose names start with its own. */
function fromMcpServer(server: PartHealth, agents: Capabilities['agents']): Finding {
  const about = { check: 'mcp', subject: server.name } as const
  const prefix = `${server.name}_`
  // Any other name is rewritten in those of its tools, and an agent that is down lists none.
  const canTell = /^[A-Za-z][\w-]{0,31}$/.test(server.name) && agents.every(({ model }) => model !== null)
  const isUsed = agents.some(({ tools }) => tools.some((tool) => tool.startsWith(prefix)))
  if (server.status !== 'ok' || !canTell || isUsed) return fromHealth(about, server)
  const fix = `Add ${prefix}* to an agent’s tools.ask. "${invocation()} agents show NAME" then lists them.`
  return found(about, 'warn', 'No agent is granted any of its tools.', fix)
}

export function fromParts({
  agents,
  models,
  mcpServers,
  sandbox,
}: Pick<Capabilities, 'agents' | 'models' | 'mcpServers' | 'sandbox'>): Finding[] {
  const shell = { check: 'sandbox', subject: 'shell' } as const
  return [
    ...models.map((model) => fromHealth({ check: 'provider', subject: model.name }, model)),
    ...mcpServers.map((server) => fromMcpServer(server, agents)),
    sandbox ? fromHealth(shell, sandbox) : found(shell, 'skip', 'No agent may use the shell.'),
  ]
}
