/**
 * A reply to a message on a surface has its delivery from the start. Until the turn ends it is `drafting`, and
 * its holder shows the work. Once it has ended, its holder takes away what is left of that.
 */
import type { TurnStatus } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Ref, Sql } from '../tables.ts'
import { ageMs, type ClaimedDelivery, type DeliveryRow, isUnheld, type NewDelivery } from './deliveries.ts'
import type { Listener } from './listeners.ts'

/** Does nothing if the turn has its delivery. The caller holds the conversation's lock. */
export async function openDraft(tx: Writer, delivery: NewDelivery & { promptId: string }): Promise<void> {
  await write(tx, (db) =>
    db
      .insertInto('deliveries')
      .values({ ...delivery, status: 'drafting' })
      .onConflict((conflict) => conflict.doNothing()),
  )
}

/** For a turn that ends with nothing to say. */
export async function voidDraft(tx: Writer, workspaceId: string, key: string): Promise<void> {
  await write(tx, (db) =>
    db
      .updateTable('deliveries')
      .set({ status: 'void', endedAt: sql`now()`, dueAt: sql`now()` })
      .where((where) => where.and({ workspaceId, key, status: 'drafting' })),
  )
}

/** A turn's work is shown once all that comes before it in its conversation has been answered and posted. */
export function claimDrafts(
  db: Sql,
  { workspaceId, surface, nodeId }: Listener,
  showing: string[],
  limit: number,
): Promise<ClaimedDelivery[]> {
  const isUp = sql`not exists (select from turnkeep.deliveries where line = head.line and status = 'pending')
    and exists (
      select from turnkeep.turns where id = head.turn_id and status <> 'waiting' and not exists (
        select from turnkeep.turns as earlier
        where earlier.conversation_id = turns.conversation_id and earlier.ended_at is null
          and earlier.first_seq < turns.first_seq))`
  const isDue = sql<SqlBool>`id = any(array(
    select id from turnkeep.deliveries as head
    where prompt_id is not null and workspace_id = ${workspaceId} and surface = ${surface}
      and status <> 'pending' and due_at <= now() and id <> all(${showing}) and ${isUnheld(nodeId)}
      and (status <> 'drafting' or node_id is not null or draft @> '{"isSettled": false}' or (${isUp}))
    order by due_at limit ${limit} for update skip locked))`
  return db
    .updateTable('deliveries')
    .set({ nodeId, attempt: sql`attempt + 1` })
    .where(isDue)
    .returningAll()
    .returning(ageMs)
    .execute()
}

/** The status of its turn, or undefined if this attempt holds the delivery no longer. */
export async function readDraftedTurn(
  db: Sql,
  { id, workspaceId, attempt }: Ref & { attempt: number },
): Promise<TurnStatus | undefined> {
  const row = await db
    .selectFrom('deliveries')
    .innerJoin('turns', 'turns.id', 'deliveries.turnId')
    .select('turns.status')
    .where((where) =>
      where.and({
        'deliveries.id': id,
        'deliveries.workspaceId': workspaceId,
        'deliveries.attempt': attempt,
      }),
    )
    .executeTakeFirst()
  return row?.status
}

/** Lets go of it. A reply that has come meanwhile does not wait. */
export async function releaseDraft(
  db: Sql,
  { id, workspaceId, attempt }: DeliveryRow,
  waitMs = 0,
): Promise<void> {
  await db
    .updateTable('deliveries')
    .set({
      nodeId: null,
      dueAt: sql`now() + case when status = 'pending' then 0 else ${waitMs}::float8 end * interval '1 ms'`,
    })
    .where((where) => where.and({ id, workspaceId, attempt }))
    .execute()
}
