import type { Pairing, PairingStatus } from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const columns: Columns<Pairing> = {
  CODE: (pairing) => pairing.code,
  AT: (pairing) => formatTime(pairing.createdAt),
  SURFACE: (pairing) => pairing.surface,
  USER: (pairing) => pairing.user,
  NAME: (pairing) => pairing.name,
  STATUS: (pairing) => pairing.status,
}

export async function list(flags: ListFlags & { status?: PairingStatus }): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, status, limit } = flags
  const found = await collectUpTo(limit, (cursor) => client.pairings.list({ workspace, status, cursor }))
  printList(status ? `${status} pairings` : 'pairings', columns, found, flags)
}

export async function confirm(id: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  const pairing = await client.pairings.confirm({ id })
  printResult(`${pairing.user} may now send DMs on ${pairing.surface}.`, pairing, flags)
}

export async function refuse(id: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  const pairing = await client.pairings.refuse({ id })
  printResult(`The pairing of ${pairing.user} on ${pairing.surface} is refused.`, pairing, flags)
}
