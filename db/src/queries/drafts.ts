/**
 * The reply to a surface's message has its delivery from the moment that the turn is created. Until the turn ends,
 * the delivery is `drafting`, and the node that claims it streams the draft. Afterwards a node claims it once more,
 * to remove the working indicator and any draft that is left.
 */
import type { TurnStatus } from '@turnkeep/contracts'
import { type SqlBool, sql } from 'kysely'
import type { Writer } from '../sql.ts'
import { write } from '../sql.ts'
import type { Ref, Sql } from '../tables.ts'
import {
  ageMs,
  type ClaimedDelivery,
  type DeliveryRow,
  isClaimableBy,
  type NewDelivery,
} from './deliveries.ts'
import type { Listener } from './listeners.ts'

/** Does nothing if the turn already has its delivery. The caller has locked the conversation. */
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

/**
 * Claims drafts to stream or to clean up. A turn's draft is streamed only once all earlier turns of its conversation
 * have ended and their replies are posted.
 */
export function claimDrafts(
  db: Sql,
  { workspaceId, surface, nodeId }: Listener,
  activeIds: string[],
  limit: number,
): Promise<ClaimedDelivery[]> {
  const isNextInLine = sql`not exists (select from turnkeep.deliveries where line = head.line and status = 'pending')
    and exists (
      select from turnkeep.turns where id = head.turn_id and status <> 'waiting' and not exists (
        select from turnkeep.turns as earlier
        where earlier.conversation_id = turns.conversation_id and earlier.ended_at is null
          and earlier.first_seq < turns.first_seq))`
  const isDue = sql<SqlBool>`id = any(array(
    select id from turnkeep.deliveries as head
    where prompt_id is not null and workspace_id = ${workspaceId} and surface = ${surface}
      and status <> 'pending' and due_at <= now() and id <> all(${activeIds}) and ${isClaimableBy(nodeId)}
      and (status <> 'drafting' or node_id is not null or draft @> '{"isSettled": false}' or (${isNextInLine}))
    order by due_at limit ${limit} for update skip locked))`
  return db
    .updateTable('deliveries')
    .set({ nodeId, attempt: sql`attempt + 1` })
    .where(isDue)
    .returningAll()
    .returning(ageMs)
    .execute()
}

/** The status of the delivery's turn, or undefined if this attempt has lost its claim. */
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

/** Releases the claim. `waitMs` does not apply if the final reply has arrived meanwhile. */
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
