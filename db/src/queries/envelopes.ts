import type { Envelope, Receipt } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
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

export interface EnvelopeSearch {
  workspaceId: string
  /** One conversation, or any of an agent's whose thread has a name that begins so. */
  place: { id: string } | { key: string } | { agent: string; threadPrefix: string }
  /** The name of the envelope's source. */
  source: string
  digest: string
}

function isInPlace(place: EnvelopeSearch['place']): RawBuilder<unknown> {
  if ('id' in place) return sql`conversations.id = ${place.id}`
  if ('key' in place) return sql`conversations.key = ${place.key}`
  return sql`conversations.agent = ${place.agent} and starts_with(conversations.thread, ${place.threadPrefix})`
}

/** The newest such envelope whose turn is open, or has ended within the last `ms`. Each half has an index on `turns`. */
export async function findRecentEnvelope(
  db: Sql,
  { workspaceId, place, source, digest }: EnvelopeSearch,
  ms: number,
): Promise<Omit<Receipt, 'duplicate'> | undefined> {
  const turns = sql`select id, conversation_id, first_seq, created_at from turnkeep.turns where workspace_id = ${workspaceId}`
  const { rows } = await sql<Omit<Receipt, 'duplicate'>>`
    select envelopes.conversation_id, envelopes.turn_id, envelopes.seq
    from (${turns} and ended_at is null union all ${turns} and ended_at > now() - ${ms} * interval '1 ms') as recent
    join turnkeep.conversations on conversations.id = recent.conversation_id and ${isInPlace(place)}
    join turnkeep.envelopes on envelopes.conversation_id = recent.conversation_id and envelopes.seq >= recent.first_seq
    where envelopes.turn_id = recent.id and digest = ${digest} and header#>>'{source,name}' = ${source}
    order by recent.created_at desc, envelopes.seq desc limit 1`.execute(db)
  return rows[0]
}

/** The id of the newest open turn that has a message from this source whose id begins so. A null workspace is any. */
export async function findOpenTurnOfMessage(
  db: Sql,
  { workspaceId, source, idPrefix }: { workspaceId: string | null; source: string; idPrefix: string },
): Promise<string | undefined> {
  const { rows } = await sql<{ id: string }>`
    select turns.id from turnkeep.turns
    join turnkeep.envelopes on envelopes.conversation_id = turns.conversation_id and envelopes.seq >= turns.first_seq
    where turns.ended_at is null and turns.workspace_id = coalesce(${workspaceId}, turns.workspace_id)
      and envelopes.turn_id = turns.id and header#>>'{source,name}' = ${source}
      and starts_with(header#>>'{source,id}', ${idPrefix})
    order by turns.created_at desc limit 1`.execute(db)
  return rows[0]?.id
}
