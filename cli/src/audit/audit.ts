import { type AuditEntry, describePrincipal, exactJson } from '@turnkeep/contracts'
import type { ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const columns: Columns<AuditEntry> = {
  AT: (entry) => formatTime(entry.at),
  WHO: (entry) => describePrincipal(entry.actor),
  WHAT: (entry) => entry.what,
  TARGET: (entry) => entry.target,
  DETAIL: (entry) => ({ whole: exactJson(entry.detail) }),
}

export async function audit(flags: ListFlags): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, limit } = flags
  const entries = await collectUpTo(limit, (cursor) => client.audit.list({ workspace, cursor }))
  printList('entries', columns, entries, flags)
}
