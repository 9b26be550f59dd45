/** Queries for disabling a person: their state, and the tokens, grants, schedules and turns that must end. */
import type { Principal } from '@turnkeep/contracts'
import { type RawBuilder, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled } from '../sql.ts'
import type { Ref, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import type { TurnRef } from './claims.ts'
import { type PersonRow, timezoneOfPerson } from './people.ts'
import type { TokenRow } from './tokens.ts'

/** Whether the jsonb principal that the SQL expression `principal` gives is this person. */
export const isPerson = (principal: string, { id }: Ref): RawBuilder<SqlBool> =>
  sql`${sql.raw(principal)}->>'personId' = ${id}`

export type PersonState = Pick<PersonRow, 'disabledAt' | 'erasingAt' | 'timezone'>

const selectState = compiled((tx, { lock, ...person }: Ref & { lock: boolean }) =>
  tx
    .selectFrom('people')
    .select(['disabledAt', 'erasingAt', timezoneOfPerson.as('timezone')])
    .where((where) => where.and(person))
    .$if(lock, (query) => query.forShare()),
)

/** With `lock`, a disabling waits for this transaction, and so finds whatever the transaction creates. */
export async function readPersonState(
  tx: Sql,
  { id, workspaceId }: Ref,
  { lock = false } = {},
): Promise<PersonState | undefined> {
  return (await selectState(tx, { id, workspaceId, lock }))[0]
}

/** The people whom linking left with no identity, because every identity that they used was moved to this person. */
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

/** False if the person was disabled already. The transaction must lock nothing else, since intake waits for this row. */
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

/** A disabled person, and the services with whose tokens they signed in to the console. */
export interface TokenHolder extends Ref {
  services: Extract<Principal, { kind: 'service' }>[]
}

/**
 * The services' tokens that the person had when they were disabled, the tokens that the person minted, and all that
 * those minted in turn. Revoked and expired tokens are included, since what they minted lives on. The tokens that
 * applications minted are not. Oldest first.
 */
export async function tokensDescendedFrom(db: Sql, person: TokenHolder): Promise<TokenRow[]> {
  const { rows } = await sql<TokenRow>`
    with recursive candidates as materialized (
      -- A 0.1.0 gateway records the minter only in the audit log.
      select id, principal, minted_with, created_at, coalesce(minted_by, (
        select actor from audit where target = tokens.id::text and what = 'token.created' limit 1)) as minter
      from tokens where workspace_id = ${person.workspaceId} and parent_id is null
    ), descended as (
      select id, principal, created_at from candidates
      where ${isPerson('minter', person)}
        or principal in (select jsonb_array_elements(${toJson(person.services)}::jsonb))
          and created_at <= (select disabled_at from people where id = ${person.id})
      union
      -- Where the minting token is not known, any earlier token of the same principal may have been the one.
      select child.id, child.principal, child.created_at from descended as parent join candidates as child
        on child.minted_with = parent.id
          or child.minted_with is null and child.minter = parent.principal and child.created_at >= parent.created_at
      where parent.principal->>'role' = 'admin'
    )
    select * from tokens where id in (select id from descended) order by created_at, id`.execute(db)
  return rows
}

/** Signs out every browser that used one of these tokens. Gives the sessions' ids. */
export async function deleteSessionsOf(tx: Sql, tokenIds: string[]): Promise<string[]> {
  const { rows } = await sql<{ id: string }>`
    delete from sessions where token_id = any(${tokenIds}::uuid[]) returning id`.execute(tx)
  return rows.map(({ id }) => id)
}

/** The schedules that run on the person's behalf. */
export function schedulesOf(db: Sql, person: Ref): Promise<Ref[]> {
  return db
    .selectFrom('schedules')
    .select(['id', 'workspaceId'])
    .where('workspaceId', '=', person.workspaceId)
    .where(isPerson('principal', person))
    .execute()
}

/** Newest first, so that cancelling them in this order never lets a queued one start. */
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
