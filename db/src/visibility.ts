/**
 * Which rows a read may touch, as data. The gateway's `access/` tier writes its rules in this form, and this file
 * evaluates them in two ways: as a predicate on one row, and as SQL. It decides no rule itself.
 */
import type { Expression, SqlBool } from 'kysely'
import { sql } from 'kysely'

/** The facts about a row that a rule can test. A fact that is missing meets no condition. */
export interface RowFacts {
  workspaceId: string
  agent?: string | null | undefined
  issuer?: string | undefined
  audience?: string | undefined
  scope?: string | undefined
  conversationId?: string | null | undefined
  collection?: string | undefined
  role?: string | undefined
  approvers?: readonly string[] | undefined
}

type Field = Exclude<keyof RowFacts, 'workspaceId'>

export type Condition =
  | { field: Exclude<Field, 'approvers'>; isOneOf: readonly string[] }
  | { field: Exclude<Field, 'approvers'>; lacksPrefix: string }
  | { field: 'agent' | 'conversationId'; isNull: true }
  | { field: 'approvers'; includesOneOf: readonly string[] }

export interface Visibility {
  /** Null means every workspace. */
  workspaceId: string | null
  /** A row must meet all conditions of at least one of these lists. When it is left out, every row does. */
  anyOf?: readonly (readonly Condition[])[] | undefined
}

function meets(row: RowFacts, condition: Condition): boolean {
  if ('includesOneOf' in condition)
    return condition.includesOneOf.some((name) => row.approvers?.includes(name))
  const value = row[condition.field]
  if ('isNull' in condition) return value === null
  if (typeof value !== 'string') return false
  return 'isOneOf' in condition ? condition.isOneOf.includes(value) : !value.startsWith(condition.lacksPrefix)
}

export function isVisible({ workspaceId, anyOf = [[]] }: Visibility, row: RowFacts): boolean {
  if (workspaceId !== null && workspaceId !== row.workspaceId) return false
  return anyOf.some((conditions) => conditions.every((condition) => meets(row, condition)))
}

function toSql(column: Expression<unknown>, condition: Condition): Expression<SqlBool> {
  if ('includesOneOf' in condition) return sql`${column} && ${condition.includesOneOf}::text[]`
  if ('isNull' in condition) return sql`${column} is null`
  if ('lacksPrefix' in condition) return sql`not starts_with(${column}, ${condition.lacksPrefix})`
  // With a plain equality, the planner can read an index on the column in its order.
  const [only, second] = condition.isOneOf
  return only !== undefined && second === undefined
    ? sql`${column} = ${only}`
    : sql`${column} = any(${condition.isOneOf}::text[])`
}

/** A condition on the `workspace_id` of `table`. */
export function inWorkspace(table: string, workspaceId: string | null): Expression<SqlBool> {
  return workspaceId === null ? sql`true` : sql`${sql.ref(`${table}.workspaceId`)} = ${workspaceId}`
}

/** `isVisible` as SQL. Each fact is the column of that name in `table`, unless `elsewhere` says where it is. */
export function visibleRows(
  { workspaceId, anyOf = [[]] }: Visibility,
  table: string,
  elsewhere: Partial<Record<Field, Expression<unknown>>> = {},
): Expression<SqlBool> {
  const columnOf = ({ field }: Condition): Expression<unknown> =>
    elsewhere[field] ?? sql.ref(`${table}.${field}`)
  const alternatives = anyOf.map((conditions) =>
    sql.join([sql`true`, ...conditions.map((each) => toSql(columnOf(each), each))], sql` and `),
  )
  return sql`${inWorkspace(table, workspaceId)} and (${sql.join([sql`false`, ...alternatives], sql` or `)})`
}
