import type { Alert } from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const columns: Columns<Alert> = {
  ID: (alert) => alert.id,
  AT: (alert) => formatTime(alert.createdAt),
  KIND: (alert) => alert.kind,
  ABOUT: (alert) => alert.target,
  DETAIL: (alert) => ({ whole: alert.detail }),
}

export async function list(flags: ListFlags & { closed?: boolean }): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, closed, limit } = flags
  const alerts = await collectUpTo(limit, (cursor) => client.alerts.list({ workspace, closed, cursor }))
  printList(closed ? 'closed alerts' : 'open alerts', columns, alerts, flags)
}

export async function close(id: string, flags: ItemFlags): Promise<void> {
  printResult('Closed.', await (await connect(flags)).client.alerts.close({ id }), flags)
}
