import type { Audience } from '@turnkeep/contracts'
import { type Expression, type SqlBool, sql } from 'kysely'

/** Which conversations a read may touch. Every condition that is given must hold. */
export interface Reach {
  /** Null is every workspace. */
  workspaceId: string | null
  agents?: readonly string[] | undefined
  issuer?: string | undefined
  audience?: Audience | undefined
  /** Leaves out private conversations, but for those of this audience. */
  privateOnlyTo?: Audience | null | undefined
}

/** A condition on the `workspace_id` of `table`. */
export function inWorkspace(table: string, workspaceId: string | null): Expression<SqlBool> {
  return workspaceId === null ? sql`true` : sql`${sql.ref(`${table}.workspaceId`)} = ${workspaceId}`
}

/** A condition for any query that has `conversations` in it. */
export function within({ workspaceId, agents, issuer, audience, privateOnlyTo }: Reach): Expression<SqlBool> {
  const conditions = [
    inWorkspace('conversations', workspaceId),
    agents !== undefined && sql`conversations.agent = any(${agents})`,
    issuer !== undefined && sql`conversations.issuer = ${issuer}`,
    audience !== undefined && sql`conversations.audience = ${audience}`,
    privateOnlyTo !== undefined &&
      sql`(conversations.audience not like 'person:%' or conversations.audience = ${privateOnlyTo})`,
  ]
  return sql`${sql.join(
    conditions.filter((condition) => condition !== false),
    sql` and `,
  )}`
}
