/**
 * Nothing imports this file. It is here for the type checker, which fails if one of these mistakes starts to compile.
 * Each would fail silently or hang at run time.
 */
import { findConversation } from './queries/conversations.ts'
import { updateTurn } from './queries/turns.ts'
import type { Ref } from './tables.ts'
import type { SqlTransaction } from './transaction.ts'

export async function misuseHandles({ buffered, pipeline }: SqlTransaction, ref: Ref): Promise<void> {
  // @ts-expect-error A buffered statement gives no rows, so a query that reads would find nothing.
  await findConversation(buffered, ref, ref.id)
  // @ts-expect-error No statement can be built on the buffer directly.
  await buffered.selectFrom('turns').selectAll().execute()
  // @ts-expect-error A query that awaits its answer would wait for the commit, which waits for the query.
  await updateTurn(pipeline, ref, {})
}
