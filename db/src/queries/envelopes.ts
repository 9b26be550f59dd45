import type { Envelope } from '@turnkeep/contracts'
import type { Writer } from '../sql.ts'
import { compiled, compiledWrite } from '../sql.ts'
import { encodeEnvelope } from '../stored-authority.ts'
import type { Ref, Row, Sql } from '../tables.ts'

const selectEnvelope = compiled(
  (tx, source: { conversationId: string; workspaceId: string; sourceKey: string }) =>
    tx
      .selectFrom('envelopes')
      .select(['seq', 'turnId', 'digest'])
      .where((where) => where.and(source)),
  { isUsuallyEmpty: true },
)

export async function findEnvelope(
  tx: Sql,
  { id: conversationId, workspaceId }: Ref,
  sourceKey: string,
): Promise<Pick<Row<'envelopes'>, 'seq' | 'turnId' | 'digest'> | undefined> {
  return (await selectEnvelope(tx, { conversationId, workspaceId, sourceKey }))[0]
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
