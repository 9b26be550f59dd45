import { compiled } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'

export function findEnvelope(
  tx: Sql,
  conversation: Ref,
  sourceKey: string,
): Promise<Pick<Row<'envelopes'>, 'seq' | 'turnId' | 'digest'> | undefined> {
  return tx
    .selectFrom('envelopes')
    .select(['seq', 'turnId', 'digest'])
    .where('conversationId', '=', conversation.id)
    .where('workspaceId', '=', conversation.workspaceId)
    .where('sourceKey', '=', sourceKey)
    .executeTakeFirst()
}

const insert = compiled((tx, envelope: Row<'envelopes'>) => tx.insertInto('envelopes').values(envelope))

export async function insertEnvelope(tx: Sql, envelope: Row<'envelopes'>): Promise<void> {
  await insert(tx, envelope)
}
