/**
 * Nothing imports this file. It is here for the type checker, which fails if one of these mistakes starts to compile.
 * Each would fail silently or hang at run time.
 */
import { findConversation } from './queries/conversations.ts'
import { readHistory } from './queries/history.ts'
import { updateTurn } from './queries/turns.ts'
import type { Ref } from './tables.ts'
import type { SqlTransaction } from './transaction.ts'

export async function misuseHandles({ buffered, readAfterCommit }: SqlTransaction, ref: Ref): Promise<void> {
  // @ts-expect-error A buffered statement gives no rows, so a query that reads would find nothing.
  await findConversation(buffered, ref, ref.id)
  // @ts-expect-error The same holds for a read that could follow the commit.
  await readHistory(buffered, ref, { after: 0, types: [] })
  // @ts-expect-error No statement can be built on the buffer directly.
  await buffered.selectFrom('turns').selectAll().execute()
  readAfterCommit(
    // @ts-expect-error A write after the commit would be outside the transaction and its fence.
    (db) => updateTurn(db, ref, {}),
    () => {},
  )
}
