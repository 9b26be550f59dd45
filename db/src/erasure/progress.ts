/** An erasure takes many transactions. Each is safe to repeat, so one that broke off is simply run again. */
import { type SqlBool, sql } from 'kysely'
import { erasedSubject, type PersonRow } from '../queries/people.ts'
import type { Ref, Sql } from '../tables.ts'

export async function beginErasure(tx: Sql, { id, workspaceId }: Ref): Promise<void> {
  await tx
    .updateTable('people')
    .set({ erasingAt: sql`now()`, disabledAt: sql`coalesce(disabled_at, now())` })
    .where((where) => where.and({ id, workspaceId }))
    .execute()
}

/** The people whose erasure began more than `afterMs` ago and is unfinished. Their clock restarts, so no other node takes them. */
export function takeStalledErasures(db: Sql, afterMs: number): Promise<Ref[]> {
  return db
    .updateTable('people')
    .set({ erasingAt: sql`now()` })
    .where(sql<SqlBool>`erased_at is null and erasing_at < now() - ${afterMs} * interval '1 ms'`)
    .returning(['id', 'workspaceId'])
    .execute()
}

/** A hash stays in place of each identity, so that the person is still refused. */
export async function finishErasure(tx: Sql, { id, workspaceId, identities }: PersonRow): Promise<void> {
  for (const identity of identities) {
    await tx
      .updateTable('identities')
      .set({ subject: erasedSubject(identity) })
      .where((where) => where.and({ personId: id, issuer: identity.issuer, subject: identity.user }))
      .execute()
  }
  await sql`update people set erased_at = coalesce(erased_at, now()) where id = ${id} and workspace_id = ${workspaceId}`.execute(
    tx,
  )
}

/** Deletes an erased person's identities, so that whoever next uses one is a new person. False if there were none. */
export async function forgetIdentities(tx: Sql, { id: personId }: Ref): Promise<boolean> {
  const { numDeletedRows } = await tx
    .deleteFrom('identities')
    .where('personId', '=', personId)
    .executeTakeFirst()
  return numDeletedRows > 0
}
