import { ActionOutcome, type ActionStatus, type List } from '@turnkeep/contracts'
import { type Insertable, type SqlBool, sql, type UpdateQueryBuilder, type UpdateResult } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled, compiledWrite, type Writer } from '../sql.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import { BadCursorError, type Paging, page } from './page.ts'

export type ActionRow = Row<'actions'>

/** The database's clock sets the times. `waitMs` is how long a wait that begins here may last. */
export type ActionPatch = Partial<Omit<ActionRow, 'id' | 'deadlineAt' | 'startedAt' | 'endedAt'>> & {
  waitMs?: number
}

const insert = compiledWrite((tx, action: Insertable<Tables['actions']>) =>
  tx.insertInto('actions').values(action),
)

export function insertAction(tx: Writer, action: Insertable<Tables['actions']>): Promise<void> {
  return insert(tx, action)
}

/** Takes no lock: actions change only under their conversation's lock, which the caller has. */
export function readAction(tx: Sql, { id, workspaceId }: Ref): Promise<ActionRow & { overdue: boolean }> {
  return tx
    .selectFrom('actions')
    .selectAll()
    .select(sql<boolean>`coalesce(deadline_at <= clock_timestamp(), false)`.as('overdue'))
    .where((where) => where.and({ id, workspaceId }))
    .executeTakeFirstOrThrow()
}

/** A turn's actions that have not ended, in the order in which the model asked for them. */
export function readOpenActions(tx: Sql, { id: turnId, workspaceId }: Ref): Promise<ActionRow[]> {
  return tx
    .selectFrom('actions')
    .selectAll()
    .where((where) => where.and({ turnId, workspaceId, endedAt: null }))
    .orderBy('place')
    .execute()
}

type Update = Ref & ActionPatch & Record<'stopsWaiting' | 'starts' | 'ends', boolean>

function buildUpdate(
  tx: Sql,
  { id, workspaceId, waitMs, stopsWaiting, starts, ends, ...patch }: Update,
): UpdateQueryBuilder<Tables, 'actions', 'actions', UpdateResult> {
  return tx
    .updateTable('actions')
    .set({
      ...patch,
      ...(stopsWaiting && { waitingFor: null, deadlineAt: null }),
      ...(waitMs !== undefined && { deadlineAt: sql`now() + ${waitMs} * interval '1 ms'` }),
      ...(starts && { startedAt: sql`coalesce(started_at, now())` }),
      ...(ends && { endedAt: sql`coalesce(ended_at, now())` }),
    })
    .where((where) => where.and({ id, workspaceId }))
}

function updateOf({ id, workspaceId }: Ref, patch: ActionPatch): Update {
  const { status } = patch
  const stopsWaiting = status !== undefined && status !== 'waiting'
  const ends = ActionOutcome.options.some((outcome) => outcome === status)
  return { ...patch, id, workspaceId, stopsWaiting, starts: status === 'running', ends }
}

const update = compiledWrite(buildUpdate)

export async function updateAction(tx: Writer, action: Ref, patch: ActionPatch): Promise<void> {
  await update(tx, updateOf(action, patch))
  notifyChanged(tx, 'actions', { workspaceId: action.workspaceId })
}

/** `updateAction` for a caller that needs the times which the database set. */
export async function updateAndReadAction(tx: Sql, action: Ref, patch: ActionPatch): Promise<ActionRow> {
  const row = await buildUpdate(tx, updateOf(action, patch)).returningAll().executeTakeFirstOrThrow()
  notifyChanged(tx, 'actions', { workspaceId: row.workspaceId })
  return row
}

const selectDuplicates = compiled(
  (tx, { workspaceId, homeId, digest }: Record<'workspaceId' | 'homeId' | 'digest', string>) =>
    tx
      .selectFrom('actions')
      .select(['id', 'status', 'endedAt'])
      .where((where) => where.and({ workspaceId, digest }))
      .where(sql<SqlBool>`(status = 'unknown' or resolution is not null)`)
      .where(sql<SqlBool>`(status = 'unknown' or status = 'failed' and resolution->>'by' is not null
        or status = 'succeeded' and ${homeId} = (
          select coalesce(home_id, id) from turnkeep.conversations where id = actions.conversation_id))`)
      .orderBy('endedAt', 'desc')
      .forShare(),
  { isUsuallyEmpty: true },
)

/**
 * Finds the earlier actions with the same tool and arguments, whose effect a new action might repeat, newest first.
 * Those are:
 * - all whose outcome is unknown;
 * - all that an operator has resolved as failed, since a late result can still overrule that;
 * - those that succeeded after they were reported as unknown in the conversation `homeId`, or in a child below it.
 *
 * The lock makes a resolution wait, so that it finds any approval which this transaction requests.
 */
export function lockUnknownDuplicates(
  tx: Sql,
  { workspaceId, homeId }: { workspaceId: string; homeId: string },
  hash: string,
): Promise<Pick<ActionRow, 'id' | 'status' | 'endedAt'>[]> {
  return selectDuplicates(tx, { workspaceId, homeId, digest: hash })
}

export function readStatuses(
  tx: Sql,
  workspaceId: string,
  ids: readonly string[],
): Promise<Pick<ActionRow, 'id' | 'status'>[]> {
  return tx
    .selectFrom('actions')
    .select(['id', 'status'])
    .where('workspaceId', '=', workspaceId)
    .where('id', 'in', ids)
    .orderBy('endedAt', 'desc')
    .execute()
}

/** Waiting actions that are past their deadline, in all workspaces. */
export function overdueActions(
  db: Sql,
  limit: number,
): Promise<Pick<ActionRow, 'id' | 'workspaceId' | 'conversationId' | 'turnId'>[]> {
  return db
    .selectFrom('actions')
    .select(['id', 'workspaceId', 'conversationId', 'turnId'])
    .where('deadlineAt', '<=', sql<Date>`now()`)
    .orderBy('deadlineAt')
    .limit(limit)
    .execute()
}

export interface ActionFilter {
  id?: string | undefined
  status?: ActionStatus | undefined
  conversationId?: string | undefined
  turnId?: string | undefined
}

/** With `turnId`, actions are listed in the order in which they were requested. Otherwise the newest come first. */
export async function listActions(
  db: Sql,
  visibility: Visibility,
  filter: ActionFilter,
  paging: Paging,
): Promise<List<ActionRow>> {
  const { id, status, conversationId, turnId } = filter
  if ([id, conversationId, turnId].some((each) => each !== undefined && !isUuid(each)))
    return { items: [], next: null }
  const query = db
    .selectFrom('actions')
    .innerJoin('conversations', 'conversations.id', 'actions.conversationId')
    .selectAll('actions')
    .where(visibleRows(visibility, 'conversations'))
    .where((where) => where.and({ 'actions.id': id, status, conversationId, turnId }))
  if (turnId === undefined) return page(query, ['actions', 'createdAt'], paging)

  // A turn's actions are only ever appended, so an offset is a stable cursor.
  if (!/^\d{1,9}$/.test(paging.cursor ?? '0')) throw new BadCursorError()
  const skip = Number(paging.cursor ?? 0)
  const rows = await query
    .orderBy('step')
    .orderBy('place')
    .offset(skip)
    .limit(paging.limit + 1)
    .execute()
  return {
    items: rows.slice(0, paging.limit),
    next: rows.length > paging.limit ? String(skip + paging.limit) : null,
  }
}

export async function findAction(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<ActionRow | undefined> {
  return (await listActions(db, visibility, { id }, { limit: 1 })).items[0]
}

/** Counts the turn's successful calls of this tool. */
export async function countActions(tx: Sql, { id: turnId, workspaceId }: Ref, tool: string): Promise<number> {
  const query = tx.selectFrom('actions').select('id')
  return (
    await query.where((where) => where.and({ turnId, workspaceId, tool, status: 'succeeded' })).execute()
  ).length
}
