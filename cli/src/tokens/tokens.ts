import { describePrincipal, type Role, type Token } from '@turnkeep/contracts'
import type { JsonFlag, RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collect } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime, oneLine } from '../terminal/text.ts'

type Flags = RemoteFlags & JsonFlag & { workspace?: string }

function statusOf({ revokedAt, expiresAt }: Token): string {
  if (revokedAt) return 'revoked'
  if (!expiresAt) return 'valid'
  return Date.parse(expiresAt) > Date.now() ? `until ${formatTime(expiresAt)}` : 'expired'
}

export const tokenColumns: Columns<Token> = {
  ID: (token) => token.id,
  NAME: (token) => token.name,
  ROLE: (token) => token.role,
  USER: ({ principal }) => (principal.kind === 'person' ? principal.user : null),
  AGENTS: (token) => token.agents?.join(',') ?? 'all',
  STATUS: statusOf,
  'MINTED BY': ({ mintedBy }) => mintedBy && describePrincipal(mintedBy),
}

export async function create(
  name: string,
  flags: Flags & { role: Role; user?: string; issuer?: string; agent?: string[]; expires?: string },
): Promise<void> {
  const { client } = await connect(flags)
  const { role, user, issuer, agent: agents, expires, workspace } = flags
  const made = await client.tokens.create({ name, role, user, issuer, agents, expires, workspace })
  printResult(made.token, made, flags)
  if (flags.json) return
  console.error(`This is shown only once. Its id is ${made.id}.`)
  const { principal } = made
  if (principal.kind === 'person')
    console.error(oneLine(`It is the person ${principal.issuer}/${principal.user}.`))
}

export async function list(flags: Flags): Promise<void> {
  const { client } = await connect(flags)
  const tokens = await collect((cursor) => client.tokens.list({ workspace: flags.workspace, cursor }))
  printList('tokens', tokenColumns, tokens, flags)
}

export async function revoke(id: string, flags: Flags): Promise<void> {
  const { client } = await connect(flags)
  const token = await client.tokens.revoke({ id })
  printResult(`Revoked the token of ${token.name}.`, token, flags)
}
