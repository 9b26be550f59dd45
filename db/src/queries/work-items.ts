import type { List, MemoryAudience, TaskSummary, WorkStatus } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import { type Insertable, type SqlBool, sql, type Updateable } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { Writer } from '../sql.ts'
import { compiled, write } from '../sql.ts'
import type { WithMaker } from '../stored-authority.ts'
import { decodeMakerColumn, encodeMaker } from '../stored-authority.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { lockName } from './named-lock.ts'
import { type Paging, page } from './page.ts'

export type ItemRow = WithMaker<Row<'workItems'>>
export type ItemPatch = Omit<Updateable<Tables['workItems']>, 'maker'>
export type ListedItem = ItemRow & { tasks: TaskSummary[] }
export type ChangeRow = Row<'workChanges'>

const taskSummaries = sql<TaskSummary[]>`(
  select coalesce(jsonb_agg(jsonb_build_object(
    'key', task.key, 'title', task.title, 'status', task.status, 'agent', task.agent, 'reason', task.reason
  ) order by place), '[]')
  from turnkeep.work_tasks as task where item_id = work_items.id)`

/** Lasts until the transaction ends. A transaction that also locks an existing conversation must lock that first. */
export async function lockBoard(tx: Writer, workspaceId: string): Promise<void> {
  await lockName(tx, `turnkeep.board ${workspaceId}`)
}

export async function findItem(db: Sql, visibility: Visibility, id: string): Promise<ItemRow | undefined> {
  if (!isUuid(id)) return undefined
  return db
    .selectFrom('workItems')
    .selectAll()
    .where('id', '=', id)
    .where(visibleRows(visibility, 'workItems'))
    .executeTakeFirst()
    .then((row) => row && decodeMakerColumn(row))
}

export function findItemByKey(db: Sql, workspaceId: string, key: string): Promise<ItemRow | undefined> {
  return db
    .selectFrom('workItems')
    .selectAll()
    .where((where) => where.and({ workspaceId, key }))
    .executeTakeFirst()
    .then((row) => row && decodeMakerColumn(row))
}

export interface ItemFilter extends Paging {
  status?: WorkStatus | 'unclosed' | 'closed' | undefined
  q?: string | undefined
  conversationId?: string | undefined
}

export async function listItems(
  db: Sql,
  visibility: Visibility,
  filter: ItemFilter,
): Promise<List<ListedItem>> {
  const { status, q, conversationId } = filter
  if (conversationId !== undefined && !isUuid(conversationId)) return { items: [], next: null }
  let query = db
    .selectFrom('workItems')
    .selectAll()
    .select(taskSummaries.as('tasks'))
    .where(visibleRows(visibility, 'workItems'))
  if (conversationId) query = query.where('conversationId', '=', conversationId)
  if (q)
    query = query.where(
      sql<SqlBool>`strpos(lower(concat_ws(' ', title, description, owner)), lower(${q})) > 0`,
    )
  if (status === 'closed') {
    const closed = query.where('closedAt', 'is not', null).$narrowType<{ closedAt: Date }>()
    return page(closed, ['workItems', 'closedAt'], filter).then(mapList(decodeMakerColumn))
  }
  if (status === 'unclosed') query = query.where('closedAt', 'is', null)
  else if (status) query = query.where('status', '=', status)
  return page(query, ['workItems', 'createdAt'], filter).then(mapList(decodeMakerColumn))
}

export type OpenWorkItem = Pick<
  ListedItem,
  'id' | 'title' | 'status' | 'pins' | 'tasks' | 'mark' | 'maker' | 'conversationId'
>

type Place = { workspaceId: string; scope: MemoryAudience; conversationId: string; agent: string }

const selectRelevant = compiled(
  (_, { workspaceId, scope, conversationId, agent, limit }: Place & { limit: number }) => sql<
    Omit<OpenWorkItem, 'maker'> & Pick<Row<'workItems'>, 'maker'>
  >`
    select id, title, status, pins, mark, maker, conversation_id, ${taskSummaries} as tasks
    from turnkeep.work_items
    where workspace_id = ${workspaceId} and scope in ('workspace', ${scope}) and closed_at is null
      and (conversation_id = ${conversationId} or owner = ${agent})
    order by conversation_id is distinct from ${conversationId}, updated_at desc, id limit ${limit}`,
)

/** The unclosed items that came from a conversation, and then those that its agent owns. */
export async function relevantItems(db: Sql, place: Place, limit: number): Promise<OpenWorkItem[]> {
  return (await selectRelevant(db, { ...place, limit })).map(decodeMakerColumn)
}

export async function countUnclosedItems(db: Sql, workspaceId: string, madeBy: string): Promise<number> {
  const { count } = await db
    .selectFrom('workItems')
    .select(sql<number>`count(*)::int`.as('count'))
    .where((where) => where.and({ workspaceId, madeBy }))
    .where('closedAt', 'is', null)
    .executeTakeFirstOrThrow()
  return count
}

export function insertItem(tx: Sql, item: WithMaker<Insertable<Tables['workItems']>>): Promise<ItemRow> {
  return tx
    .insertInto('workItems')
    .values({ ...item, maker: encodeMaker(item.maker) })
    .returningAll()
    .executeTakeFirstOrThrow()
    .then(decodeMakerColumn)
}

/** A closed item runs no further step, so closing drops its workflow's inputs and its steps', which may be sensitive. */
export async function updateItem(
  tx: Sql,
  { id, workspaceId }: Ref,
  patch: ItemPatch,
  closes = false,
): Promise<ItemRow> {
  const [row] = await Promise.all([
    tx
      .updateTable('workItems')
      .set({ ...patch, updatedAt: sql`now()`, ...(closes && { closedAt: sql<Date>`now()`, inputs: {} }) })
      .where((where) => where.and({ id, workspaceId }))
      .returningAll()
      .executeTakeFirstOrThrow(),
    closes &&
      tx
        .updateTable('workTasks')
        .set({ step: sql`step - 'input'` })
        .where((where) => where.and({ itemId: id, workspaceId }))
        .where('step', 'is not', null)
        .execute(),
  ])
  notifyChanged(tx, 'work', { ...row, shared: row.scope === 'workspace' })
  return decodeMakerColumn(row)
}

export async function insertChanges(tx: Writer, changes: Insertable<Tables['workChanges']>[]): Promise<void> {
  await write(tx, (db) => db.insertInto('workChanges').values(changes))
}

export function listChanges(
  db: Sql,
  { id: itemId, workspaceId }: Ref,
  paging: Paging,
): Promise<List<ChangeRow>> {
  const query = db
    .selectFrom('workChanges')
    .selectAll()
    .where((where) => where.and({ itemId, workspaceId }))
  return page(query, ['workChanges', 'seq'], paging)
}

/** An item's decisions and artifacts, oldest first. */
export function readRecords(db: Sql, { id: itemId, workspaceId }: Ref): Promise<ChangeRow[]> {
  return db
    .selectFrom('workChanges')
    .selectAll()
    .where((where) => where.and({ itemId, workspaceId }))
    .where('record', 'is not', null)
    .orderBy('seq')
    .execute()
}
