/** Shows the approvals and requests to connect that no turn of this conversation waits for: those of background work. */
import type { TranscriptEvent } from '@turnkeep/contracts'
import { invocation } from '../flags.ts'
import { formatRequest } from '../terminal/approval.ts'
import { describeConnectionRequest } from '../terminal/connection.ts'
import type { View } from './view.ts'

type Request = TranscriptEvent<'approval.requested' | 'connection.requested'>

function describe({ type, data }: Request): [what: string, how: string] {
  if (type === 'approval.requested')
    return [formatRequest(data), `To approve: ${invocation()} approvals approve ${data.approvalId}`]
  const who = data.personId === null ? 'An admin connects it with' : 'To connect it'
  return [describeConnectionRequest(data), `${who}: ${invocation()} connections connect ${data.source}`]
}

/** Shows each only after its parent turn has ended, since until then that turn may still prompt for it. */
export function watchChildNeeds(
  view: View,
  openTurns: ReadonlySet<string>,
): (event: TranscriptEvent) => void {
  const pending = new Map<string, Request>()
  return (event) => {
    if (event.type === 'approval.requested' && event.turnId) pending.set(event.data.approvalId, event)
    if (event.type === 'approval.closed') pending.delete(event.data.approvalId)
    if (event.type === 'connection.requested') pending.set(event.data.actionId, event)
    if (event.type === 'connection.closed') pending.delete(event.data.actionId)
    for (const [id, request] of pending) {
      if (request.turnId && openTurns.has(request.turnId)) continue
      pending.delete(id)
      if (event.type === 'turn.cancelled') continue
      const [what, how] = describe(request)
      view.line({ note: what, style: 'bold' })
      view.line({ note: `A child waits for this. ${how}`, style: 'dim' })
    }
  }
}
