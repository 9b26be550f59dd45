import { createHash } from 'node:crypto'
import type { Identity, List } from '@turnkeep/contracts'
import { type RawBuilder, type SelectQueryBuilder, type SqlBool, sql } from 'kysely'
import { compiled, type Writer, write } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type PersonRow = Row<'people'> & { identities: Identity[]; timezone: string | null }

/** The hash that replaces a user id once its person has been erased. */
export function erasedSubject({ issuer, user }: Identity): string {
  return `erased:${createHash('sha256')
    .update(JSON.stringify([issuer, user]))
    .digest('base64url')}`
}

/** Two lookups, since `subject in (…)` reads all of the issuer's identities until the table has statistics. */
const selectPersonId = compiled(
  (_, { workspaceId, issuer, user, erased }: Identity & { workspaceId: string; erased: string }) => {
    const personWith = (subject: string): RawBuilder<unknown> => sql`(
      select person_id from turnkeep.identities
      where workspace_id = ${workspaceId} and issuer = ${issuer} and subject = ${subject})`
    // An admin may have linked the identity to someone else since the erasure, so the plain user id comes first.
    return sql<{
      personId: string | null
    }>`select coalesce(${personWith(user)}, ${personWith(erased)}) as person_id`
  },
)

export async function findPersonId(
  db: Sql,
  workspaceId: string,
  { issuer, user }: Identity,
): Promise<string | undefined> {
  const [found] = await selectPersonId(db, {
    workspaceId,
    issuer,
    user,
    erased: erasedSubject({ issuer, user }),
  })
  return found?.personId ?? undefined
}

/** The id of the person with this identity, who is made on first sight. */
export async function ensurePerson(db: Sql, workspaceId: string, identity: Identity): Promise<string> {
  const known = await findPersonId(db, workspaceId, identity)
  if (known !== undefined) return known
  // The identity goes first, so that whoever loses a race for it makes no person.
  await sql`
    with identity as (
      insert into turnkeep.identities (workspace_id, issuer, subject, person_id)
      values (${workspaceId}, ${identity.issuer}, ${identity.user}, gen_random_uuid())
      on conflict do nothing returning person_id, workspace_id
    )
    insert into turnkeep.people (id, workspace_id) select person_id, workspace_id from identity`.execute(db)
  return ensurePerson(db, workspaceId, identity)
}

/** Does nothing if any person has the identity already. */
export async function addIdentity(tx: Sql, person: Ref, { issuer, user }: Identity): Promise<void> {
  await tx
    .insertInto('identities')
    .values({ workspaceId: person.workspaceId, personId: person.id, issuer, subject: user })
    .onConflict((conflict) => conflict.doNothing())
    .execute()
}

export async function moveIdentity(tx: Sql, person: Ref, { issuer, user }: Identity): Promise<void> {
  await tx
    .updateTable('identities')
    .set({ personId: person.id })
    .where((where) => where.and({ workspaceId: person.workspaceId, issuer, subject: user }))
    .execute()
}

/** For a query from `people`. */
export const timezoneOfPerson: RawBuilder<string | null> =
  sql`(select timezone from turnkeep.person_timezones where person_id = people.id)`

export function setPersonTimezone(
  tx: Writer,
  { id: personId, workspaceId }: Ref,
  timezone: string | null,
): Promise<void> {
  return write(tx, (db) =>
    timezone === null
      ? db.deleteFrom('personTimezones').where((where) => where.and({ personId, workspaceId }))
      : db
          .insertInto('personTimezones')
          .values({ personId, workspaceId, timezone })
          .onConflict((conflict) => conflict.column('personId').doUpdateSet({ timezone })),
  )
}

function people(db: Sql, workspaceId: string | null): SelectQueryBuilder<Tables, 'people', PersonRow> {
  const identities = sql<Identity[]>`(
    select coalesce(jsonb_agg(jsonb_build_object('issuer', issuer, 'user', subject) order by issuer, subject), '[]')
    from turnkeep.identities where person_id = people.id and people.erased_at is null)`
  return db
    .selectFrom('people')
    .selectAll()
    .select([identities.as('identities'), timezoneOfPerson.as('timezone')])
    .where(inWorkspace('people', workspaceId))
}

export async function findPerson(
  db: Sql,
  workspaceId: string | null,
  id: string,
): Promise<PersonRow | undefined> {
  return isUuid(id) ? people(db, workspaceId).where('id', '=', id).executeTakeFirst() : undefined
}

export function listPeople(
  db: Sql,
  workspaceId: string | null,
  { user, ...paging }: Paging & { user?: string | undefined },
): Promise<List<PersonRow>> {
  const found = people(db, workspaceId).$if(user !== undefined, (query) =>
    query.where(sql<SqlBool>`id in (select person_id from turnkeep.identities where subject = ${user})`),
  )
  return page(found, ['people', 'createdAt'], paging)
}

/** The people who have one of these user ids, under any issuer. Oldest first. */
export function peopleWithUserIds(db: Sql, workspaceId: string, users: string[]): Promise<PersonRow[]> {
  return people(db, workspaceId)
    .where(
      sql<SqlBool>`id in (
        select person_id from turnkeep.identities where workspace_id = ${workspaceId} and subject = any(${users}::text[]))`,
    )
    .orderBy('createdAt')
    .execute()
}
