import { type Action, type ActionStatus, describePrincipal, exactJson } from '@turnkeep/contracts'
import type { ItemFlags, ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { type Columns, printList, printResult } from '../terminal/table.ts'
import { formatTime } from '../terminal/text.ts'

const columns: Columns<Action> = {
  ID: (action) => action.id,
  AT: (action) => formatTime(action.createdAt),
  STATUS: ({ status, waitingFor }) => (status === 'waiting' ? `waiting for ${waitingFor}` : status),
  APPROVER: ({ approver }) => approver && describePrincipal(approver),
  CALL: ({ tool, input }) => ({ whole: `${tool} ${exactJson(input)}` }),
}

export async function list(
  flags: ListFlags & { status?: ActionStatus; conversation?: string; turn?: string },
): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, status, conversation: conversationId, turn: turnId } = flags
  const actions = await collectUpTo(flags.limit, (cursor) =>
    client.actions.list({ workspace, status, conversationId, turnId, cursor }),
  )
  printList(`${status ?? ''} actions`.trim(), columns, actions, flags)
}

export async function resolve(
  id: string,
  outcome: 'succeeded' | 'failed',
  flags: ItemFlags & { note?: string },
): Promise<void> {
  const action = await (await connect(flags)).client.actions.resolve({ id, outcome, note: flags.note })
  printResult(`Recorded that this call of ${action.tool} ${action.status}.`, action, flags)
}
