import type { Executor } from '@turnkeep/contracts'
import type { ItemFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { type Columns, printList } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const columns: Columns<Executor> = {
  NAME: (executor) => executor.name,
  WORKSPACE: (executor) => executor.workspace,
  STATUS: (executor) => (executor.connected ? 'connected' : 'away'),
  SEEN: (executor) => formatTime(executor.seenAt),
  COPIES: (executor) => String(executor.copies),
  TOOLS: ({ tools, differingTools }) => ({
    whole: tools.map((tool) => (differingTools.includes(tool) ? `${tool} (copies differ)` : tool)).join(', '),
  }),
}

export async function list(flags: ItemFlags): Promise<void> {
  const { items } = await (await connect(flags)).client.executors.list()
  printList('executors', columns, items, flags)
}
