/** Shows approvals that no turn of this conversation waits for: those of a child that runs in the background. */
import type { EventData, TranscriptEvent } from '@turnkeep/contracts'
import { invocation } from '../flags.ts'
import { formatRequest } from '../terminal/approval.ts'
import type { View } from './view.ts'

/** Shows each approval only after its parent turn has ended, since until then that turn may still prompt for it. */
export function watchChildApprovals(
  view: View,
  openTurns: ReadonlySet<string>,
): (event: TranscriptEvent) => void {
  const pending = new Map<string, { turnId: string; request: EventData<'approval.requested'> }>()
  return ({ type, turnId, data }) => {
    if (type === 'approval.requested' && turnId) pending.set(data.approvalId, { turnId, request: data })
    if (type === 'approval.closed') pending.delete(data.approvalId)
    for (const [id, approval] of pending) {
      if (openTurns.has(approval.turnId)) continue
      pending.delete(id)
      if (type === 'turn.cancelled') continue
      view.line({ note: formatRequest(approval.request), style: 'bold' })
      view.line({
        note: `A child waits for this. To approve: ${invocation()} approvals approve ${id}`,
        style: 'dim',
      })
    }
  }
}
