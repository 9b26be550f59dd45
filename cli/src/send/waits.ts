/** What `send` says, on standard error, when no reply can come until a person acts. */
import type { Client, Need, Receipt } from '@turnkeep/client'
import { invocation } from '../flags.ts'
import { formatRequest, whoDecides } from '../terminal/approval.ts'
import { printable } from '../terminal/text.ts'

/** Someone else can give an approval, so the command waits on. An answer must come from its caller. */
export function announce(need: Need): boolean {
  if (need.kind === 'answer') return false
  const { approval } = need
  const how = `Waiting. To decide: ${invocation()} approvals approve ${approval.id} (or deny)`
  console.error(printable([formatRequest(approval), whoDecides(approval), how].join('\n')))
  return true
}

export async function announceQueue(client: Client, { conversationId, turnId }: Receipt): Promise<void> {
  const { openTurns } = await client.conversations.get({ id: conversationId })
  const [first, ...rest] = openTurns
  if (!first?.waitingFor || !rest.some(({ id }) => id === turnId)) return
  console.error(`Queued behind the turn ${first.id}, which waits for its ${first.waitingFor}.`)
}
