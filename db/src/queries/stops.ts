/** The record of a stop, which is written with its acknowledgement and read wherever something is about to start. */
import { sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { compiled, write } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'

export type TurnStop = Pick<Row<'turnStops'>, 'turnId' | 'reason' | 'stoppedBy'>

/** Takes no lock that the turn's own writes would wait for. Does nothing if the turn has ended. */
export async function insertTurnStop(
  tx: Writer,
  workspaceId: string,
  { turnId, reason, stoppedBy }: TurnStop,
): Promise<void> {
  await write(
    tx,
    () => sql`
    insert into turnkeep.turn_stops (turn_id, workspace_id, reason, stopped_by)
    select id, workspace_id, ${reason}, ${stoppedBy}::jsonb from turnkeep.turns
    where id = ${turnId} and workspace_id = ${workspaceId} and ended_at is null
      and not exists (select from turnkeep.turn_stops where turn_id = turns.id)
    on conflict do nothing`,
  )
}

export async function deleteTurnStop(tx: Writer, { id: turnId, workspaceId }: Ref): Promise<void> {
  await write(tx, (db) => db.deleteFrom('turnStops').where((where) => where.and({ turnId, workspaceId })))
}

/** One statement, because the job that cancels a turn deletes its stop in the same commit. */
const selectStops = compiled(
  (_, { workspaceId, ids }: { workspaceId: string; ids: string[] }) => sql<TurnStop>`
    select turn_id, reason, stopped_by from turnkeep.turn_stops
    where turn_id = any(${ids}) and workspace_id = ${workspaceId}
    union all
    select id, 'requested', principal from turnkeep.turns
    where id = any(${ids}) and workspace_id = ${workspaceId} and status = 'cancelled'`,
  { isUsuallyEmpty: true },
)

/** Those of the turns that are cancelled, or about to be. It takes no lock, so it sees only what has committed. */
export function findTurnStops(db: Sql, workspaceId: string, ids: string[]): Promise<TurnStop[]> {
  return selectStops(db, { workspaceId, ids })
}

/** `sourceId` is the id of the source in the message's envelope. */
export async function insertMessageStop(
  tx: Writer,
  { id: conversationId, workspaceId }: Ref,
  sourceId: string,
): Promise<void> {
  await write(tx, (db) =>
    db
      .insertInto('messageStops')
      .values({ conversationId, workspaceId, sourceId })
      .onConflict((conflict) => conflict.doNothing()),
  )
}

/** Those of `sourceIds` whose messages were stopped. */
export async function findMessageStops(
  db: Sql,
  { id: conversationId, workspaceId }: Ref,
  sourceIds: string[],
): Promise<string[]> {
  const rows = await db
    .selectFrom('messageStops')
    .select('sourceId')
    .where((where) => where.and({ conversationId, workspaceId }))
    .where(sql<boolean>`source_id = any(${sourceIds})`)
    .execute()
  return rows.map(({ sourceId }) => sourceId)
}
