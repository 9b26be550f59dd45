import { principalId, privateTo } from '@turnkeep/contracts'
import { findPersonId, listConversations, readEvents, updateConversation } from '@turnkeep/db'
import { Effect } from 'effect'
import { eventFor, reachOf, visibleEventTypes } from '../access/caller.ts'
import { type Handlers, mapList } from '../api/handler.ts'
import { query } from '../store.ts'
import { openConversation, openSnapshot, toConversation, toSnapshot } from './reading.ts'

export const conversationHandlers: Handlers<
  'conversations.list' | 'conversations.get' | 'conversations.update' | 'conversations.events'
> = {
  'conversations.list': (
    caller,
    { agent, thread, user, mine, parentId = null, archived, workspace, ...paging },
  ) =>
    query(async (db) => {
      const reach = reachOf(caller, workspace)
      const identity = user === undefined ? undefined : { issuer: caller.name, user }
      const audience =
        identity && privateTo((await findPersonId(db, workspace ?? caller.workspace, identity)) ?? 'nobody')
      const openedBy = mine ? principalId(caller.principal) : undefined
      return listConversations(db, reach, { agent, thread, audience, openedBy, parentId, archived }, paging)
    }).pipe(Effect.map(mapList(toConversation))),

  'conversations.get': (caller, { id }) => Effect.map(openSnapshot(caller, id), toSnapshot),

  'conversations.update': Effect.fnUntraced(function* (caller, { id, ...changes }) {
    const row = yield* openConversation(caller, id)
    return toConversation(yield* query((db) => updateConversation(db, row, changes)))
  }),

  'conversations.events': Effect.fnUntraced(function* (caller, { id, after, limit }) {
    const row = yield* openConversation(caller, id)
    const { events, more } = yield* query((db) =>
      readEvents(db, row, { after, limit, types: visibleEventTypes(caller) }),
    )
    return {
      items: events.map((event) => eventFor(caller, event)),
      next: more ? String(events.at(-1)?.seq) : null,
    }
  }),
}
