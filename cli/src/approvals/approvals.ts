import {
  type Approval,
  type ApprovalStatus,
  describeAlways,
  describePrincipal,
  exactJson,
} from '@turnkeep/contracts'
import { type ItemFlags, invocation, type ListFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { collectUpTo } from '../remote/pages.ts'
import { whoDecides } from '../terminal/approval.ts'
import { printList, printResult } from '../terminal/table.ts'
import { formatTime, oneLine, printable } from '../terminal/text.ts'

function describeStatus(approval: Approval): string {
  const { status, decidedBy, closedAt, reason } = approval
  if (closedAt === null) return `pending. ${whoDecides(approval)}`
  const by = decidedBy ? ` by ${describePrincipal(decidedBy)}` : ''
  return `${status}${by} at ${formatTime(closedAt)}${reason ? `: ${reason}` : ''}`
}

/** Formats a block of lines, because a table would cut the arguments short. */
function describe(approval: Approval): string {
  const { id, tool, input, requester, agent, createdAt, conversationId, why } = approval
  const always = describeAlways(approval)
  const rows = {
    Approval: id,
    Status: describeStatus(approval),
    Asked: `by ${describePrincipal(requester)} through ${agent} at ${formatTime(createdAt)}`,
    Conversation: conversationId,
    Why: why,
    ...(always && { Offer: always }),
  }
  const head = Object.entries(rows).map(([name, text]) => `${name.padEnd(14)}${oneLine(text)}\n`)
  return `${head.join('')}${tool} ${exactJson(input, 2)}`
}

export async function list(
  flags: ListFlags & { status: ApprovalStatus | 'all'; conversation?: string },
): Promise<void> {
  const { client } = await connect(flags)
  const { workspace, conversation: conversationId } = flags
  const status = flags.status === 'all' ? undefined : flags.status
  const found = await collectUpTo(flags.limit, (cursor) =>
    client.approvals.list({ status, conversationId, workspace, cursor }),
  )
  if (flags.json || found.length === 0) return printList(`${status ?? ''} approvals`.trim(), {}, found, flags)
  console.log(printable(found.map(describe).join('\n\n')))
  if (status === 'pending')
    console.error(`\nDecide with "${invocation()} approvals approve ID" or "deny ID".`)
}

export async function show(id: string, flags: ItemFlags): Promise<void> {
  const approval = await (await connect(flags)).client.approvals.get({ id })
  printResult(describe(approval), approval, flags)
}

export async function decide(
  id: string,
  decision: 'approve' | 'deny',
  flags: ItemFlags & { always?: boolean; reason?: string },
): Promise<void> {
  const { client } = await connect(flags)
  const approval = await client.approvals.decide({ id, decision, always: flags.always, reason: flags.reason })
  const granted = flags.always && describeAlways({ ...approval, status: 'pending' })
  const undo = `"${invocation()} grants" lists and revokes such grants.`
  printResult(describe(approval) + (granted ? `\n${oneLine(granted)} ${undo}` : ''), approval, flags)
}
