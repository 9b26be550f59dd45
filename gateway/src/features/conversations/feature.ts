import { mapList, namesOf, privateTo } from '@turnkeep/contracts'
import {
  findPersonId,
  listConversations,
  readEvents,
  readEventsBefore,
  updateConversation,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { eventFor, visibleEventTypes } from '../../access/data-classes.ts'
import { visibleTo } from '../../access/visibility.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import {
  openConversation,
  openSnapshot,
  readInConversation,
  toConversation,
  toSnapshot,
} from '../../core/feed/conversations.ts'
import { exportConversation } from './export.ts'

const conversationHandlers: Handlers<
  | 'conversations.list'
  | 'conversations.get'
  | 'conversations.update'
  | 'conversations.events'
  | 'conversations.tail'
> = {
  'conversations.list': (
    caller,
    {
      q,
      agent,
      surface,
      thread,
      user,
      mine,
      parentId = surface === 'child' ? undefined : null,
      archived,
      workspace,
      ...paging
    },
  ) =>
    query(async (db) => {
      const visibility = visibleTo(caller, 'conversation', workspace)
      const identity = user === undefined ? undefined : { issuer: caller.name, user }
      const audience =
        identity && privateTo((await findPersonId(db, workspace ?? caller.workspace, identity)) ?? 'nobody')
      // A console person's include those that their service's token opened.
      const openedBy = mine ? namesOf(caller.principal) : undefined
      const readable = visibleTo(caller, 'listedText', workspace)
      const filter = { q, agent, surface, thread, audience, openedBy, parentId, archived }
      return listConversations(db, { visibility, readable }, filter, paging)
    }).pipe(
      Effect.map(mapList((row) => ({ ...toConversation(row), opening: row.opening, status: row.status }))),
    ),

  'conversations.get': (caller, { id }) => Effect.map(openSnapshot(caller, id), toSnapshot),

  'conversations.update': Effect.fnUntraced(function* (caller, { id, ...changes }) {
    const row = yield* openConversation(caller, id)
    return toConversation(yield* query((db) => updateConversation(db, row, changes)))
  }),

  'conversations.events': Effect.fnUntraced(function* (caller, { id, after, limit }) {
    const { resultClasses } = yield* GatewayTools
    const { events, more } = yield* readInConversation(caller, id, (db, row) =>
      readEvents(db, row, { after, limit, types: visibleEventTypes(caller) }),
    )
    return {
      items: events.map((event) => eventFor(caller, event, resultClasses)),
      next: more ? String(events.at(-1)?.seq) : null,
    }
  }),

  'conversations.tail': Effect.fnUntraced(function* (caller, { id, before, limit }) {
    const { resultClasses } = yield* GatewayTools
    const { events, more } = yield* readInConversation(caller, id, (db, row) =>
      readEventsBefore(db, row, {
        before: before ?? row.lastSeq + 1,
        limit,
        types: visibleEventTypes(caller),
      }),
    )
    return {
      items: events.map((event) => eventFor(caller, event, resultClasses)),
      next: more ? String(events[0]?.seq) : null,
    }
  }),
}

/** Lists, reads, titles, archives and exports conversations. */
export const conversationsFeature: Feature<keyof typeof conversationHandlers | 'conversations.export'> = {
  handlers: { ...conversationHandlers, 'conversations.export': exportConversation },
}
