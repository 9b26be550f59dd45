/** Approvals that no turn of this conversation waits for: those of a child that goes on by itself. */
import type { EventData, TranscriptEvent } from '@turnkeep/contracts'
import { invocation } from '../flags.ts'
import { formatRequest } from '../terminal/approval.ts'
import type { View } from './view.ts'

/** Shows each once the turn that it came under has ended, as that turn may yet put it to the person. */
export function watchStrays(view: View, openTurns: ReadonlySet<string>): (event: TranscriptEvent) => void {
  const pending = new Map<string, { turnId: string; request: EventData<'approval.requested'> }>()
  return ({ type, turnId, data }) => {
    if (type === 'approval.requested' && turnId) pending.set(data.approvalId, { turnId, request: data })
    if (type === 'approval.closed') pending.delete(data.approvalId)
    for (const [id, stray] of pending) {
      if (openTurns.has(stray.turnId)) continue
      pending.delete(id)
      if (type === 'turn.cancelled') continue
      view.line({ note: formatRequest(stray.request), style: 'bold' })
      view.line({
        note: `A child waits for this. To approve: ${invocation()} approvals approve ${id}`,
        style: 'dim',
      })
    }
  }
}
