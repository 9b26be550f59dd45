/** A child's requests to connect are copied to the conversation at the root of its tree, as its approvals are. */
import { findConnectionRequest, lockConversation } from '@turnkeep/db'
import type { HookRegistration } from '../../core/hooks.ts'
import { defineJob, type Job } from '../../core/jobs/job.ts'
import { changeConversation } from '../../core/turns/locked-conversation.ts'
import { connectionClosed, connectionRequested } from '../connections/waiting.ts'
import { copyIfChild, EventCopy } from './copying.ts'

export const copyConnectionRequestToRoot: Job<EventCopy> = defineJob(
  'child.connection',
  EventCopy,
  async (tx, workspaceId, { homeId, event }) => {
    const row = await lockConversation(tx.db, { id: homeId, workspaceId })
    if (!row || (event.type !== 'connection.requested' && event.type !== 'connection.closed')) return
    const request = await findConnectionRequest(tx.db, { id: event.data.actionId, workspaceId })
    // Jobs run in any order, and a call may ask again. So an event is copied only while what it says is still so.
    if (!request || (request.expiresAt !== null) !== (event.type === 'connection.requested')) return
    await changeConversation(tx, row, async ({ append }) =>
      append({ ...event, turnId: request.ancestors[0] ?? null }),
    )
    for (const key of request.ancestors) tx.hint({ kind: 'rested', key })
  },
)

export const copyConnectionRequestsOfChildren: readonly HookRegistration[] = [
  connectionRequested.on((conversation, _turn, event) =>
    copyIfChild(copyConnectionRequestToRoot, conversation, event),
  ),
  connectionClosed.on((conversation, event) => copyIfChild(copyConnectionRequestToRoot, conversation, event)),
]
