import type { Capabilities, Health } from '@turnkeep/contracts'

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

export function fromParts({
  models,
  mcpServers,
  sandbox,
}: Pick<Capabilities, 'models' | 'mcpServers' | 'sandbox'>): Finding[] {
  const shell = { check: 'sandbox', subject: 'shell' } as const
  return [
    ...models.map((model) => fromHealth({ check: 'provider', subject: model.name }, model)),
    ...mcpServers.map((server) => fromHealth({ check: 'mcp', subject: server.name }, server)),
    sandbox ? fromHealth(shell, sandbox) : found(shell, 'skip', 'No agent may use the shell.'),
  ]
}
