import type { ExportEntry, Input, Output } from '@turnkeep/contracts'
import { findArtifact, insertAuditUnlessRecent, readEvents } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { eventFor, visibleEventTypes } from '../../access/data-classes.ts'
import { visibleTo } from '../../access/visibility.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { readInConversation, toConversation } from '../../core/feed/conversations.ts'
import { artifactsOf } from '../../core/transcript/artifacts.ts'

const MAX_EVENTS_PER_PAGE = 1000
/** A page ends with the event whose artifacts bring it to this size. */
const MAX_ARTIFACT_BYTES_PER_PAGE = 8_000_000

/**
 * One page of events with their artifacts. An export contains only what the caller could read through other requests.
 */
export const exportConversation: (
  caller: Caller,
  input: Input<'conversations.export'>,
) => Api<Output<'conversations.export'>> = Effect.fnUntraced(function* (caller, { id, after }) {
  const { resultClasses } = yield* GatewayTools
  const page = yield* readInConversation(caller, id, async (db, row) => {
    const types = visibleEventTypes(caller)
    const { events, more } = await readEvents(db, row, { after, limit: MAX_EVENTS_PER_PAGE, types })
    const items: ExportEntry[] = []
    let bytes = 0
    for (const event of events.map((each) => eventFor(caller, each, resultClasses))) {
      if (bytes >= MAX_ARTIFACT_BYTES_PER_PAGE) break
      const artifacts: ExportEntry['artifacts'] = []
      for (const ref of artifactsOf(event)) {
        const found = await findArtifact(db, visibleTo(caller, 'conversation'), ref.id)
        if (found) artifacts.push({ ...ref, data: Buffer.from(found.data).toString('base64') })
        bytes += ref.bytes
      }
      items.push({ event, artifacts })
    }
    const isLast = !more && items.length === events.length
    return { conversation: toConversation(row), items, next: isLast ? null : String(items.at(-1)?.event.seq) }
  })
  const { workspace: workspaceId, id: target } = page.conversation
  const entry = { workspaceId, actor: caller.principal, what: 'conversation.exported', target, detail: {} }
  yield* query((db) => insertAuditUnlessRecent(db, entry))
  return page
})
