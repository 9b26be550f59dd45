import type { Delivery, DeliveryStatus } from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const columns: Columns<Delivery> = {
  ID: (delivery) => delivery.id,
  AT: (delivery) => formatTime(delivery.createdAt),
  SURFACE: (delivery) => delivery.surface,
  ADDRESS: (delivery) => delivery.address,
  STATUS: (delivery) => delivery.status,
  PARTS: ({ receipts, parts }) => (parts === null ? null : `${receipts.length}/${parts}`),
  ERROR: ({ error }) => error && { whole: error },
}

export async function list(flags: ListFlags & { status?: DeliveryStatus; surface?: string }): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, status, surface, limit } = flags
  const found = await collectUpTo(limit, (cursor) =>
    client.deliveries.list({ workspace, status, surface, cursor }),
  )
  printList(status ? `${status} deliveries` : 'deliveries', columns, found, flags)
}

export async function retry(id: string, flags: ItemFlags): Promise<void> {
  const { client } = await connect(flags)
  printResult('It is back in the outbox.', await client.deliveries.retry({ id }), flags)
}
