import type { Envelope } from '@turnkeep/contracts'
import type { Writer } from '../sql.ts'
import { compiledWrite } from '../sql.ts'
import { encodeEnvelope } from '../stored-authority.ts'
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

const insert = compiledWrite((tx, envelope: Row<'envelopes'>) => tx.insertInto('envelopes').values(envelope))

/** Stores all of an envelope but its content, which is in the transcript, and its given call, which is in the turn. */
export async function insertEnvelope(
  db: Writer,
  row: Omit<Row<'envelopes'>, 'header'>,
  envelope: Envelope,
): Promise<void> {
  const { content: _, ...header } = encodeEnvelope({ ...envelope, givenCall: undefined })
  await insert(db, { ...row, header })
}
