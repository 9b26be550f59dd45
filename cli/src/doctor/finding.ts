import type { Capabilities, Health, PartHealth } from '@turnkeep/contracts'
import { invocation } from '../flags.ts'

export interface Finding {
  check:
    | 'config'
    | 'server'
    | 'database'
    | 'provider'
    | 'call'
    | 'mcp'
    | 'openapi'
    | 'skill'
    | 'sandbox'
    | 'connector'
    | 'agent'
    | 'nodes'
  subject: string
  status: 'ok' | 'warn' | 'fail' | 'skip'
  detail: string | null
  fix: string | null
}

type About = Pick<Finding, 'check' | 'subject'>

export const makeFinding = (
  about: About,
  status: Finding['status'],
  detail: string | null = null,
  fix: string | null = null,
): Finding => ({ ...about, status, detail, fix })

/** Turns a `SetupError` into a finding. Any other error is a defect, and is thrown again. */
export function failureFinding(about: About, error: unknown, fix: string): Finding {
  if (error instanceof Error && error.name === 'SetupError')
    return makeFinding(about, 'fail', error.message, fix)
  throw error
}

export function fromHealth(about: About, { status, detail, fix }: Health): Finding {
  const unknown = fix === null ? 'skip' : 'warn'
  return makeFinding(
    about,
    ({ ok: 'ok', degraded: 'warn', down: 'fail', unknown } as const)[status],
    detail,
    fix,
  )
}

/**
 * A running MCP server is of no use until a rule grants one of its tools, whose names start with the server's name.
 */
function fromMcpServer(server: PartHealth, agents: Capabilities['agents']): Finding {
  const about = { check: 'mcp', subject: server.name } as const
  const prefix = `${server.name}_`
  // A server name of another form is altered in its tools' names, and an agent that is down lists no tools.
  const canTell = /^[A-Za-z][\w-]{0,31}$/.test(server.name) && agents.every(({ model }) => model !== null)
  const isUsed = agents.some(({ tools }) => tools.some((tool) => tool.startsWith(prefix)))
  if (server.status !== 'ok') return fromHealth(about, server)
  // A server that needs a credential says so, and its tools are in no agent's list.
  const hidesTools = server.detail !== null && server.fix === null
  if (!canTell || isUsed || hidesTools)
    return makeFinding(about, server.fix ? 'warn' : 'ok', server.detail, server.fix)
  const fix = `Add ${prefix}* to an agent’s tools.ask. "${invocation()} agents show NAME" then lists them.`
  return makeFinding(about, 'warn', 'No agent is granted any of its tools.', fix)
}

export function fromParts({
  agents,
  models,
  mcpServers,
  openapi = [],
  sandbox,
}: Pick<Capabilities, 'agents' | 'models' | 'mcpServers' | 'openapi' | 'sandbox'>): Finding[] {
  const shell = { check: 'sandbox', subject: 'shell' } as const
  return [
    ...models.map((model) => fromHealth({ check: 'provider', subject: model.name }, model)),
    ...mcpServers.map((server) => fromMcpServer(server, agents)),
    ...openapi.map((api) => fromHealth({ check: 'openapi', subject: api.name }, api)),
    ...agents.flatMap(({ name, skillProblems = [] }) =>
      skillProblems.map((problem) =>
        makeFinding(
          { check: 'skill', subject: name },
          'warn',
          problem,
          'Correct the skill, and reload the config.',
        ),
      ),
    ),
    sandbox ? fromHealth(shell, sandbox) : makeFinding(shell, 'skip', 'No agent may use the shell.'),
  ]
}
