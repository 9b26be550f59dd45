import { type Connection, type ConnectionHolder, describePrincipal, quote } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import { type ItemFlags, invocation, type ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { describeLink, urlOfLink } from '../terminal/connection.ts'
import { readSecret } from '../terminal/secret.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime, oneLine, printable } from '../terminal/text.ts'

interface Whose {
  user?: string | undefined
  workspace?: string | undefined
}
type OwnFlags = ItemFlags & Whose

const whose = ({ user, workspace }: Whose): Whose => ({ user, workspace })

const columns: Columns<Connection> = {
  SOURCE: ({ source }) => ({ whole: source }),
  TYPE: ({ type }) => type,
  WHOSE: ({ identity }) => (identity === 'shared' ? 'shared' : 'own'),
  STATE: ({ state }) => state,
  SINCE: ({ connectedAt }) => connectedAt && formatTime(connectedAt),
  WAITING: ({ waiting }) => String(new Set(waiting.map(({ turnId }) => turnId)).size),
  SCOPES: ({ scopes }) => scopes.join(' ') || null,
}

const holderColumns: Columns<ConnectionHolder> = {
  ID: ({ id }) => id,
  SOURCE: ({ source }) => ({ whole: source }),
  WHOSE: ({ personId }) => (personId === null ? 'shared' : 'own'),
  BY: ({ connectedBy }) => describePrincipal(connectedBy),
  ISSUER: ({ connectedBy }) => (connectedBy.kind === 'person' ? connectedBy.issuer : null),
  STATE: ({ state }) => state,
  SINCE: ({ connectedAt }) => formatTime(connectedAt),
}

export async function list(flags: ListFlags & Whose): Promise<void> {
  const { client, me } = await connect(flags)
  const items = await collectUpTo(flags.limit, () => client.connections.list(whose(flags)))
  printList('sources that need an account', columns, items, flags)
  const isNobodys = me.principal.kind === 'service' && flags.user === undefined
  if (isNobodys && !flags.json && items.some(({ identity }) => identity === 'person'))
    console.error(
      'This token is a service’s, which has no accounts of its own. Use a person’s token, or --user.',
    )
}

export async function printLink(source: string, flags: OwnFlags): Promise<void> {
  const { client, url } = await connect(flags)
  const made = await client.connections.link({ source, ...whose(flags) })
  const link = urlOfLink(url, made)
  printResult(link, { link, expiresAt: made.expiresAt }, flags)
  if (!flags.json) console.error(`Open it in a browser. ${describeLink(made)}`)
}

export async function set(source: string, hasMoreArguments: boolean, flags: OwnFlags): Promise<void> {
  if (hasMoreArguments)
    throw new CommandError(
      'usage',
      'A token is never an argument, since the shell’s history and other processes would see it. Leave it out, and paste it at the prompt or pipe it in.',
    )
  const { client } = await connect(flags)
  const known = (await client.connections.list(whose(flags))).items.find((each) => each.source === source)
  if (known?.type === 'oauth')
    throw new CommandError(
      'refused',
      `${quote(source)} is connected by signing in: ${invocation()} connections connect ${source}`,
    )
  if (known?.help && process.stdin.isTTY) console.error(printable(known.help))
  const secret = await readSecret(`Token for ${oneLine(source)} (not shown): `)
  const connection = await client.connections.store({ source, secret, ...whose(flags) })
  printResult(`The token for ${quote(source)} is stored.`, connection, flags)
}

export async function decline(source: string, flags: OwnFlags): Promise<void> {
  const { client } = await connect(flags)
  const declined = await client.connections.decline({ source, ...whose(flags) })
  printResult(`Whatever waited for ${quote(source)} goes on without it.`, declined, flags)
}

export async function remove(source: string, flags: OwnFlags): Promise<void> {
  const { client } = await connect(flags)
  const connection = await client.connections.remove({ source, ...whose(flags) })
  printResult(`${quote(source)} is not connected now.`, connection, flags)
}

export async function listHolders(flags: ListFlags & { source?: string }): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, source, limit } = flags
  const found = await collectUpTo(limit, (cursor) =>
    client.connectionHolders.list({ workspace, source, cursor }),
  )
  printList('connections', holderColumns, found, flags)
}

export async function revoke(id: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  printResult('The connection is removed.', await client.connectionHolders.remove({ id }), flags)
}
