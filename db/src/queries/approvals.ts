import type { ApprovalStatus, ChangeSubject, List } from '@turnkeep/contracts'
import { type Insertable, type SqlBool, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isUuid, type Ref, type Row, type Sql, type Tables } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { inWorkspace, visibleRows } from '../visibility.ts'
import { type Paging, page } from './page.ts'

export type ApprovalRow = Row<'approvals'>

/** An approval with the call that it is about. */
export type ApprovalView = ApprovalRow &
  Pick<Row<'actions'>, 'tool' | 'input'> &
  Pick<Row<'turns'>, 'principal' | 'tokenId'> &
  Pick<Row<'conversations'>, 'agent' | 'surface'> & { actionStatus: Row<'actions'>['status'] }

export function insertApproval(tx: Sql, approval: Insertable<Tables['approvals']>): Promise<ApprovalRow> {
  return tx.insertInto('approvals').values(approval).returningAll().executeTakeFirstOrThrow()
}

/** Whether the turn's principal has agreed that its conversation gets results from this connection of theirs. */
export async function hasConsent(
  tx: Sql,
  { id: turnId, workspaceId }: Ref,
  consentTo: string,
): Promise<boolean> {
  const filter = { turnId, workspaceId, consentTo, status: 'approved' } as const
  const query = tx
    .selectFrom('approvals')
    .select('id')
    .where((where) => where.and(filter))
  return (await query.executeTakeFirst()) !== undefined
}

/** The turn's calls that wait for a consent to this connection. */
export async function actionsAwaitingConsent(
  tx: Sql,
  { id: turnId, workspaceId }: Ref,
  consentTo: string,
): Promise<Ref[]> {
  return tx
    .selectFrom('approvals')
    .select(['actionId as id', 'workspaceId'])
    .where((where) => where.and({ turnId, workspaceId, consentTo, status: 'pending' }))
    .execute()
}

/** A consent is no approval of the call itself. */
export function latestApproval(
  tx: Sql,
  { id: actionId, workspaceId }: Ref,
): Promise<ApprovalRow | undefined> {
  return tx
    .selectFrom('approvals')
    .selectAll()
    .where((where) => where.and({ actionId, workspaceId, consentTo: null }))
    .orderBy('createdAt', 'desc')
    .limit(1)
    .executeTakeFirst()
}

/** Closes the action's pending approval, if it has one. */
export function closeApproval(
  tx: Sql,
  { id: actionId, workspaceId }: Ref,
  verdict: Pick<ApprovalRow, 'status' | 'decidedBy' | 'reason'>,
): Promise<ApprovalRow | undefined> {
  return tx
    .updateTable('approvals')
    .set({ ...verdict, closedAt: sql`now()` })
    .where((where) => where.and({ actionId, workspaceId, status: 'pending' }))
    .returningAll()
    .executeTakeFirst()
}

export async function rewordApproval(
  tx: Sql,
  conversation: ChangeSubject,
  { id, workspaceId }: Ref,
  why: string,
): Promise<void> {
  await tx
    .updateTable('approvals')
    .set({ why })
    .where((where) => where.and({ id, workspaceId }))
    .execute()
  notifyChanged(tx, 'approvals', conversation)
}

/** The workspace's actions that wait for approval of the call with this hash. */
export function findPendingRepeats(
  tx: Sql,
  workspaceId: string,
  hash: string,
): Promise<Pick<Row<'actions'>, 'id' | 'conversationId' | 'turnId'>[]> {
  return tx
    .selectFrom('approvals')
    .innerJoin('actions', 'actions.id', 'approvals.actionId')
    .select(['actions.id', 'actions.conversationId', 'actions.turnId'])
    .where((where) =>
      where.and({ 'approvals.workspaceId': workspaceId, 'approvals.status': 'pending', digest: hash }),
    )
    .execute()
}

export interface ApprovalFilter {
  id?: string | undefined
  status?: ApprovalStatus | undefined
  closed?: boolean
  conversationId?: string | undefined
  turnId?: string | undefined
}

export async function listApprovals(
  db: Sql,
  visibility: Visibility,
  { id, status, closed = false, conversationId, turnId }: ApprovalFilter,
  paging: Paging,
): Promise<List<ApprovalView>> {
  if ([id, conversationId, turnId].some((each) => each !== undefined && !isUuid(each)))
    return { items: [], next: null }
  const query = db
    .selectFrom('approvals')
    .innerJoin('actions', 'actions.id', 'approvals.actionId')
    .innerJoin('turns', 'turns.id', 'approvals.turnId')
    .innerJoin('conversations', 'conversations.id', 'approvals.conversationId')
    .selectAll('approvals')
    .select(['actions.tool', 'actions.input', 'turns.principal', 'turns.tokenId', 'conversations.agent'])
    .select(['actions.status as actionStatus', 'conversations.surface'])
    .where(inWorkspace('approvals', visibility.workspaceId))
    .where(visibleRows(visibility, 'conversations', { approvers: sql.ref('approvals.approvers') }))
    .where((where) => where.and({ 'approvals.id': id, 'approvals.status': status }))
    .$if(closed, (all) => all.where('approvals.status', '!=', 'pending'))
    // A child's approval also belongs to the turns and the conversation above it.
    .$if(turnId !== undefined, (all) =>
      all.where(sql<SqlBool>`${turnId}::uuid = any(approvals.ancestors || approvals.turn_id)`),
    )
    .$if(conversationId !== undefined, (all) =>
      all.where(sql<SqlBool>`${conversationId}::uuid in (approvals.conversation_id, approvals.home_id)`),
    )
  return page(query, ['approvals', 'createdAt'], paging)
}

export async function findApproval(
  db: Sql,
  visibility: Visibility,
  id: string,
): Promise<ApprovalView | undefined> {
  return (await listApprovals(db, visibility, { id }, { limit: 1 })).items[0]
}
