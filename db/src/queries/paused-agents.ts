import type { Insertable } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { compiled } from '../sql.ts'
import type { Row, Sql, Tables } from '../tables.ts'
import { inWorkspace } from '../visibility.ts'
import type { TurnRow } from './turns.ts'

export type PausedAgentRow = Row<'pausedAgents'>
export type AgentRef = Pick<PausedAgentRow, 'workspaceId' | 'agent'>

/** False if it was paused already. */
export async function pauseAgent(tx: Sql, pause: Insertable<Tables['pausedAgents']>): Promise<boolean> {
  const rows = await tx
    .insertInto('pausedAgents')
    .values(pause)
    .onConflict((conflict) => conflict.doNothing())
    .returning('agent')
    .execute()
  notifyChanged(tx, 'agents', { ...pause, shared: true })
  return rows.length > 0
}

/** False if it was not paused. */
export async function resumeAgent(tx: Sql, { workspaceId, agent }: AgentRef): Promise<boolean> {
  const rows = await tx
    .deleteFrom('pausedAgents')
    .where((where) => where.and({ workspaceId, agent }))
    .returning('agent')
    .execute()
  notifyChanged(tx, 'agents', { workspaceId, agent, shared: true })
  return rows.length > 0
}

const selectPause = compiled((db, agent: AgentRef) =>
  db
    .selectFrom('pausedAgents')
    .selectAll()
    .where((where) => where.and(agent)),
)

export async function findPause(
  db: Sql,
  { workspaceId, agent }: AgentRef,
): Promise<PausedAgentRow | undefined> {
  return (await selectPause(db, { workspaceId, agent }))[0]
}

export function listPauses(db: Sql, workspaceId: string | null): Promise<PausedAgentRow[]> {
  return db.selectFrom('pausedAgents').selectAll().where(inWorkspace('pausedAgents', workspaceId)).execute()
}

export function runningTurnsOf(
  db: Sql,
  { workspaceId, agent }: AgentRef,
): Promise<Pick<TurnRow, 'id' | 'workspaceId' | 'conversationId'>[]> {
  return db
    .selectFrom('turns')
    .innerJoin('conversations', 'conversations.id', 'turns.conversationId')
    .select(['turns.id', 'turns.workspaceId', 'turns.conversationId'])
    .where('turns.nodeId', 'is not', null)
    .where('turns.workspaceId', '=', workspaceId)
    .where('conversations.agent', '=', agent)
    .execute()
}
