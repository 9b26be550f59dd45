import { describePrincipal, exactJson, type Grant } from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'

const columns: Columns<Grant> = {
  ID: (grant) => grant.id,
  FOR: (grant) => describePrincipal(grant.principal),
  BY: (grant) => describePrincipal(grant.grantedBy),
  AGENT: (grant) => grant.agent,
  CALL: ({ tool, input }) => ({ whole: `${tool} ${exactJson(input)}` }),
}

export async function list(flags: ListFlags & { revoked?: boolean }): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, revoked, limit } = flags
  const grants = await collectUpTo(limit, (cursor) => client.grants.list({ workspace, revoked, cursor }))
  printList(revoked ? 'revoked grants' : 'grants', columns, grants, flags)
}

export async function revoke(id: string, flags: ItemFlags): Promise<void> {
  const grant = await (await connect(flags)).client.grants.revoke({ id })
  printResult(`Revoked the grant of ${grant.tool} for ${describePrincipal(grant.principal)}.`, grant, flags)
}
