/**
 * The board's tools. A conversation can read the work of its own scope and work that is shared with the workspace. It
 * can change only work of its own scope, or the item whose task it is running.
 */

import {
  Closing,
  ItemChange,
  NewDecision,
  NewItem,
  NewSignal,
  NewTasks,
  NewWorkArtifact,
  quote,
  TaskChange,
  type ToolResult,
  ValueChange,
  type WorkItem,
} from '@turnkeep/contracts'
import {
  findItem,
  type ItemRow,
  listChanges,
  listItems,
  lockBoard,
  pendingSignals,
  type Ref,
} from '@turnkeep/db'
import { z } from 'zod'
import { refuse } from '../../access/refusal.ts'
import { scopeOf } from '../../access/scope.ts'
import { workVisibleIn } from '../../access/visibility.ts'
import {
  defineGatewayTool,
  type GatewayTool,
  type GatewayToolCall,
  outsideChildren,
  refusalAsResult,
} from '../../core/actions/gateway-tool.ts'
import { inheritedFrom, MAX_HOPS } from '../../core/intake/continuation.ts'
import { addMark } from '../../core/transcript/marks.ts'
import { findStopAbove } from '../../core/turns/stops.ts'
import { type Actor, makerOf } from './actor.ts'
import { closeItem, createItem, editItem, reviseItem } from './items.ts'
import type { Edit } from './locked-item.ts'
import { markOfReading } from './marks.ts'
import { attachArtifact, pinValue, recordDecision } from './records.ts'
import { cancelSignal, setSignal } from './signals.ts'
import { addTasks, reviseTask } from './tasks.ts'
import { readItem, toChange, toSignal } from './views.ts'

const MAX_LISTED_ENTRIES = 30

/** The actor for a tool call. Its tasks have the turn's root, as children do, but they outlive the turn. */
export function actorOfToolCall({ conversation: { row }, turn }: GatewayToolCall): Actor {
  const { workspaceId, audience, issuer, agent } = row
  const { route } = turn
  if (turn.lineage.hops >= MAX_HOPS)
    throw refuse(
      'conflict',
      `This is the last of ${MAX_HOPS} turns that nobody asked for. Report where things stand.`,
    )
  const from = { conversationId: row.id, agent, route }
  return { workspaceId, audience, issuer, from, ...inheritedFrom(turn, row) }
}

/** Gives the model the result as JSON, or the refusal. */
export function jsonToolResult<Input>(
  run: (input: Input, call: GatewayToolCall) => Promise<object>,
): (input: Input, call: GatewayToolCall) => Promise<ToolResult> {
  return (input, call) => refusalAsResult(async () => JSON.stringify(await run(input, call)))
}

/** Reads an item for the model, and adds its mark. Marks only grow, so the one read last covers all that was read. */
async function readForModel<T>(
  { conversation }: GatewayToolCall,
  id: string,
  read: (item: Ref) => Promise<T>,
): Promise<T> {
  const { id: readerId, workspaceId } = conversation.row
  const content = await read({ id, workspaceId })
  const item = await findItem(conversation.db, { workspaceId }, id)
  await addMark(conversation, item && markOfReading(item, readerId))
  return content
}

/** An item's versions, statuses and pinned values: what a model needs in order to make its next change. */
export async function outlineItem(call: GatewayToolCall, id: string): Promise<object> {
  const { version, status, tasks, values }: WorkItem = await readForModel(call, id, (item) =>
    readItem(call.conversation.db, item, call.turn.authority),
  )
  return {
    id,
    version,
    status,
    tasks: tasks.map((task) => ({ key: task.key, version: task.version, status: task.status })),
    values,
  }
}

async function findVisibleItem({ conversation }: GatewayToolCall, id: string): Promise<ItemRow> {
  const { db, row } = conversation
  const item = await findItem(db, workVisibleIn(row), id)
  if (!item) throw refuse('not_found', `This conversation sees no work item with the id ${quote(id)}.`)
  // Even a refusal can quote the item.
  await addMark(conversation, markOfReading(item, row.id))
  return item
}

function editingTool<Input extends z.ZodObject>(
  name: string,
  description: string,
  fields: Input,
  edit: Edit<z.output<Input>>,
): GatewayTool {
  const run = jsonToolResult(async (given: Record<string, unknown>, call) => {
    const { conversation, turn, config } = call
    const { id, ...input } = given
    const item = await findVisibleItem(call, String(id))
    const isOwnItem = turn.origin.kind === 'task' && turn.origin.itemId === item.id
    if (item.scope !== scopeOf(conversation.row) && !isOwnItem)
      throw refuse(
        'forbidden',
        'This item has a wider audience than this conversation, so it cannot be changed from here.',
      )
    // A stop may have committed while this call waited for the board's lock. Tasks that it added now would escape that stop.
    const unlessStopped: typeof edit = async (locked, ...rest) => {
      const isTaskTaken = locked.tasks.some(
        (task) => task.run?.turnId === turn.id && task.status !== 'running',
      )
      if (isTaskTaken || (await findStopAbove(conversation.db, turn)))
        throw refuse('conflict', 'This run was stopped, and its task is no longer yours.')
      return edit(locked, ...rest)
    }
    await editItem(conversation, config, actorOfToolCall(call), item.id, unlessStopped, fields.parse(input))
    return outlineItem(call, item.id)
  })
  const input: z.ZodObject = fields.extend({ id: z.string().describe('The work item’s.') })
  return defineGatewayTool({ name, description, input, effect: 'idempotent', run })
}

const boardRead = defineGatewayTool({
  name: 'board_read',
  description:
    'Read a work item in full, or without an id list the unclosed work and this conversation’s pending signals.',
  input: z.object({
    id: z.string().optional(),
    history: z.boolean().optional().describe('Its latest changes instead.'),
  }),
  effect: 'read',
  run: jsonToolResult(async ({ id, history }, call) => {
    const { db, row } = call.conversation
    const { workspaceId } = row
    if (id) {
      const item = await findVisibleItem(call, id)
      if (history)
        return (
          await readForModel(call, item.id, (ref) => listChanges(db, ref, { limit: MAX_LISTED_ENTRIES }))
        ).items.map(toChange)
      // The lock keeps the item and its tasks from changing between the statements that read them.
      await lockBoard(db, workspaceId)
      return readForModel(call, item.id, (ref) => readItem(db, ref, call.turn.authority))
    }
    const { items, next } = await listItems(db, workVisibleIn(row), {
      status: 'unclosed',
      limit: MAX_LISTED_ENTRIES,
    })
    const signals = await pendingSignals(db, { workspaceId, conversationId: row.id })
    await addMark(
      call.conversation,
      ...items.map((item) => markOfReading(item, row.id)),
      ...signals.map(({ maker }) => maker.lineage.mark),
    )
    return {
      items: items.map((item) => ({
        id: item.id,
        title: item.title,
        status: item.status,
        owner: item.owner,
      })),
      ...(next && { note: `These are the newest ${MAX_LISTED_ENTRIES}.` }),
      signals: signals.map(toSignal),
    }
  }),
})

const boardCreate = defineGatewayTool({
  name: 'board_create',
  description:
    'Put work on the board. Each task that has an agent runs by itself, in a conversation of its own, once its ' +
    'dependencies are done. You get a message here when all have ended or the work is blocked, so do not poll.',
  input: NewItem,
  effect: 'idempotent',
  isOffered: outsideChildren,
  describeFor: ({ delegation }) => `A task’s agent is one of: ${['self', ...delegation.agents].join(', ')}.`,
  run: jsonToolResult(async (plan, call) => {
    const actor = actorOfToolCall(call)
    return outlineItem(call, (await createItem(call.conversation, call.config, actor, plan)).itemId)
  }),
})

const boardSignal = defineGatewayTool({
  name: 'board_signal',
  description: 'Get another turn in this conversation, once: at a time, or when a work item changes.',
  input: NewSignal,
  effect: 'idempotent',
  isOffered: outsideChildren,
  run: jsonToolResult(async (input, call) => {
    const by = { maker: makerOf(actorOfToolCall(call)), route: call.turn.route }
    return toSignal(await setSignal(call.conversation, call.conversation.row, by, input))
  }),
})

const boardCancelSignal = defineGatewayTool({
  name: 'board_cancel_signal',
  description: 'Take back a pending signal of this conversation.',
  input: z.object({ id: z.string() }),
  effect: 'idempotent',
  isOffered: outsideChildren,
  run: jsonToolResult(async ({ id }, { conversation, turn }) => {
    const signal = await cancelSignal(conversation.db, conversation.row, id, turn.authority.principal)
    await addMark(conversation, signal.maker.lineage.mark)
    return toSignal(signal)
  }),
})

export const boardTools: readonly GatewayTool[] = [
  boardRead,
  boardCreate,
  editingTool('board_update', 'Change a work item.', ItemChange, reviseItem),
  editingTool(
    'board_add_tasks',
    'Add tasks to a work item.',
    z.strictObject({ tasks: NewTasks.min(1) }),
    addTasks,
  ),
  editingTool(
    'board_update_task',
    'Change, block, retry, finish or cancel a task. The version is the task’s.',
    TaskChange,
    reviseTask,
  ),
  editingTool(
    'board_decide',
    'Record a decision on a work item. Its later tasks are told.',
    NewDecision,
    recordDecision,
  ),
  editingTool('board_attach', 'Keep a text or a link with a work item.', NewWorkArtifact, attachArtifact),
  editingTool('board_pin', 'Pin a value to a work item. Its later tasks are told.', ValueChange, pinValue),
  editingTool(
    'board_close',
    'Close a work item with a verdict on each criterion, or cancel it.',
    Closing,
    closeItem,
  ),
  boardSignal,
  boardCancelSignal,
]
