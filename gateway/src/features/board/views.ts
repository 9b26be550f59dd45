import {
  type Authority,
  type Signal,
  Task,
  TaskSummary,
  type WorkChange,
  type WorkItem,
  type WorkSummary,
} from '@turnkeep/contracts'
import {
  type ChangeRow,
  findItem,
  type ItemRow,
  type ListedItem,
  type Ref,
  readRecords,
  readTasks,
  type SignalRow,
  type Sql,
  type TaskRow,
} from '@turnkeep/db'
import { reachesAgent } from '../../access/authority.ts'
import { notFound } from '../../access/refusal.ts'

export function toSummary(item: ListedItem): WorkSummary {
  const { id, version, title, status, owner, conversationId, workflow } = item
  return {
    id,
    workspace: item.workspaceId,
    version,
    title,
    status,
    held: status === 'blocked' && item.stage === 'blocked',
    owner,
    audience: item.scope,
    origin: { principal: item.maker.authority.principal, conversationId, workflow },
    tasks: item.tasks.map((task) => TaskSummary.parse(task)),
    createdAt: item.createdAt.toISOString(),
    updatedAt: item.updatedAt.toISOString(),
    closedAt: item.closedAt?.toISOString() ?? null,
  }
}

const OUTPUT_WITHHELD = '[Withheld: this token does not reach the agent that wrote this.]'

/**
 * A task's output is a reply of its agent, so a token must reach that agent. An item that an operator shared is for
 * everyone, and the conversation that an item came from can read its outputs anyway.
 */
export function outputFor(
  reader: Authority,
  item: Pick<ItemRow, 'scope' | 'conversationId'>,
  { agent, output }: TaskRow,
): string | null {
  const isForReader =
    item.scope === 'workspace' ||
    item.conversationId !== null ||
    agent === null ||
    reachesAgent(reader, agent)
  return isForReader || output === null ? output : OUTPUT_WITHHELD
}

/**
 * The caller must have checked that the item is visible. This takes three statements, so it must run under the board's
 * lock or in `readAtOneMoment`.
 */
export async function readItem(db: Sql, ref: Ref, reader: Authority): Promise<WorkItem> {
  const [item, tasks, changes] = await Promise.all([
    findItem(db, { workspaceId: ref.workspaceId }, ref.id),
    readTasks(db, ref),
    readRecords(db, ref),
  ])
  if (!item) throw notFound('work item', ref.id)
  const records = changes.flatMap(({ record, actor, at }) =>
    record && actor ? [{ ...record, by: actor, at: at.toISOString() }] : [],
  )
  return {
    ...toSummary({ ...item, tasks }),
    description: item.description,
    criteria: item.criteria.map((text, index) => ({
      text,
      verdict: item.closing?.verdicts?.[index] ?? null,
    })),
    summary: item.closing?.summary ?? null,
    tasks: tasks.map((task) =>
      Task.parse({ ...task, step: task.step !== null, output: outputFor(reader, item, task) }),
    ),
    values: item.pins,
    decisions: records.filter((record) => 'decision' in record),
    artifacts: records.filter((record) => 'name' in record),
  }
}

export function toChange({ seq, what, task, detail, actor, at }: ChangeRow): WorkChange {
  return { seq, what, task, detail, by: actor, at: at.toISOString() }
}

export function toSignal({ id, conversationId, note, at, itemId, status, state }: SignalRow): Signal {
  return { id, conversationId, note, at: at?.toISOString() ?? null, itemId, status, state }
}
