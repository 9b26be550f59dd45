import type { ConversationRow, Sql } from '@turnkeep/db'
import { findConversation } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { notFound } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Store, StoreError } from '../../core/database/store.ts'
import { readAtOneMoment } from '../../core/database/store.ts'
import { auditOpening } from '../../core/feed/audit.ts'

/**
 * Like `openConversation` followed by `read`, but both see the database at one moment. Otherwise a handoff that
 * commits between the two could show the caller the words of an agent that its token does not reach.
 */
export const readInConversation = Effect.fnUntraced(function* <A>(
  caller: Caller,
  id: string,
  read: (db: Sql, conversation: ConversationRow) => Promise<A>,
): Effect.fn.Return<A, StoreError, Store> {
  const { conversation, result } = yield* readAtOneMoment(async (db) => {
    const conversation = await findConversation(db, visibleTo(caller, 'conversation'), id)
    if (!conversation) throw notFound('conversation', id)
    return { conversation, result: await read(db, conversation) }
  })
  yield* auditOpening(caller, conversation)
  return result
})
