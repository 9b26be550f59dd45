/** What a person holds, for when it is taken from them. */
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled } from '../sql.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import type { TurnRef } from './claims.ts'

/** `principal` is SQL that gives one. */
export const isPerson = (principal: string, { id }: Ref): RawBuilder<SqlBool> =>
  sql`${sql.raw(principal)}->>'personId' = ${id}`

export type PersonState = Pick<Row<'people'>, 'disabledAt' | 'erasingAt'>

const selectState = compiled((tx, { lock, ...person }: Ref & { lock: boolean }) =>
  tx
    .selectFrom('people')
    .select(['disabledAt', 'erasingAt'])
    .where((where) => where.and(person))
    .$if(lock, (query) => query.forShare()),
)

/** With `lock`, a disabling waits for this transaction, and so finds whatever it makes. */
export async function readPersonState(
  tx: Sql,
  { id, workspaceId }: Ref,
  { lock = false } = {},
): Promise<PersonState | undefined> {
  return (await selectState(tx, { id, workspaceId, lock }))[0]
}

/** Those that are left of this person from before a link: they have no identity, and all that they used are this person's now. */
export async function peopleLeftByLinking(db: Sql, { id, workspaceId }: Ref): Promise<Ref[]> {
  const here = sql`workspace_id = ${workspaceId}`
  const { rows } = await sql<Ref>`
    select principal->>'personId' as id, workspace_id
    from (select workspace_id, principal from turns union all select workspace_id, principal from tokens) as used
    where ${here} and principal->>'personId' in (
      select id::text from people
      where ${here} and erased_at is null and not exists (select from identities where person_id = people.id))
    group by 1, 2
    having bool_and((principal->>'issuer', principal->>'user') in (select issuer, subject from identities where person_id = ${id}))`.execute(
    db,
  )
  return rows
}

/** False if they were so already. Its transaction must lock nothing else, since intake waits for this row. */
export async function markDisabled(tx: Sql, { id, workspaceId }: Ref): Promise<boolean> {
  const { numUpdatedRows } = await tx
    .updateTable('people')
    .set({ disabledAt: sql`now()` })
    .where((where) => where.and({ id, workspaceId, disabledAt: null }))
    .executeTakeFirst()
  return numUpdatedRows > 0
}

/** False if they were not disabled, or have been erased. */
export async function markEnabled(tx: Sql, { id, workspaceId }: Ref): Promise<boolean> {
  const { numUpdatedRows } = await tx
    .updateTable('people')
    .set({ disabledAt: null })
    .where((where) => where.and({ id, workspaceId, erasingAt: null }))
    .where('disabledAt', 'is not', null)
    .executeTakeFirst()
  return numUpdatedRows > 0
}

/** Revokes their tokens with their sessions, and the grants that are for them or from them. Gives the tokens' ids. */
export async function revokeRights(tx: Sql, person: Ref): Promise<string[]> {
  const { workspaceId } = person
  const theirs = sql`select id from tokens where workspace_id = ${workspaceId} and ${isPerson('principal', person)}`
  await sql`delete from tickets where token_id in (${theirs})`.execute(tx)
  await sql`delete from sessions where token_id in (${theirs})`.execute(tx)
  await sql`
    update grants set revoked_at = now() where workspace_id = ${workspaceId} and revoked_at is null
      and (${isPerson('principal', person)} or ${isPerson('granted_by', person)})`.execute(tx)
  const { rows } = await sql<{ id: string }>`
    update tokens set revoked_at = now() where id in (${theirs}) and revoked_at is null returning id`.execute(
    tx,
  )
  notifyChanged(tx, 'tokens', { workspaceId })
  notifyChanged(tx, 'grants', { workspaceId })
  return rows.map(({ id }) => id)
}

/** Those that run on their behalf. */
export function schedulesOf(db: Sql, person: Ref): Promise<Ref[]> {
  return db
    .selectFrom('schedules')
    .select(['id', 'workspaceId'])
    .where('workspaceId', '=', person.workspaceId)
    .where(isPerson('principal', person))
    .execute()
}

/** The last come first, so that ending one never lets the next of them start. */
export function openTurnsOf(db: Sql, person: Ref): Promise<TurnRef[]> {
  return db
    .selectFrom('turns')
    .select(['id', 'workspaceId', 'conversationId', 'attempt'])
    .where('workspaceId', '=', person.workspaceId)
    .where('endedAt', 'is', null)
    .where(isPerson('principal', person))
    .orderBy('firstSeq', 'desc')
    .execute()
}
