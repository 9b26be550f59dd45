import { z } from 'zod'
import {
  Closing,
  ItemChange,
  Move,
  NewDecision,
  NewItem,
  NewSignal,
  NewTasks,
  NewWorkArtifact,
  Signal,
  TaskChange,
  ValueChange,
  WorkChange,
  WorkItem,
  WorkStatus,
  WorkSummary,
} from '../board.ts'
import { ParsedJson } from '../json.ts'
import {
  everyone,
  Id,
  Identifier,
  inWorkspace,
  listOf,
  type Operation,
  paging,
  senders,
} from './operation.ts'

const creationFields = {
  key: Identifier.optional().describe('A repeat with the same key makes nothing new.'),
  shared: z
    .boolean()
    .optional()
    .describe('For operators: the whole workspace sees it, in every conversation.'),
}

const CreatedItem = WorkItem.extend({ duplicate: z.boolean() })

const Workflow = z.object({
  name: z.string(),
  description: z.string(),
  inputs: z.record(
    z.string(),
    z.object({ type: z.string(), description: z.string(), required: z.boolean() }),
  ),
  steps: z.array(z.string()),
})

export const boardOperations = {
  'work.create': {
    summary: 'Put a work item on the board, with its tasks',
    method: 'POST',
    path: '/work',
    status: 201,
    roles: senders,
    input: NewItem.extend({ ...creationFields, ...inWorkspace }),
    output: CreatedItem,
  },
  'work.list': {
    summary: 'List work items, newest first',
    method: 'GET',
    path: '/work',
    roles: everyone,
    input: z.strictObject({
      status: z
        .enum([...WorkStatus.options, 'unclosed', 'closed'])
        .optional()
        .describe('With `closed`, the last to be closed come first.'),
      q: Identifier.optional().describe('Text in its title, description or owner.'),
      conversationId: Id.optional().describe('Only those that came from there.'),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(WorkSummary),
  },
  'work.get': {
    summary: 'Read a work item in full',
    method: 'GET',
    path: '/work/{id}',
    roles: everyone,
    input: z.strictObject({ id: Id }),
    output: WorkItem,
  },
  'work.history': {
    summary: 'List an item’s changes, newest first',
    method: 'GET',
    path: '/work/{id}/history',
    roles: everyone,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(WorkChange),
  },
  'work.update': {
    summary: 'Change a work item',
    method: 'PATCH',
    path: '/work/{id}',
    roles: senders,
    input: ItemChange.extend({ id: Id }),
    output: WorkItem,
  },
  'work.move': {
    summary: 'Put an item on hold, release it, or send it to review',
    method: 'POST',
    path: '/work/{id}/move',
    roles: senders,
    input: Move.extend({ id: Id }),
    output: WorkItem,
  },
  'work.close': {
    summary: 'Close an item with verdicts, or cancel it',
    method: 'POST',
    path: '/work/{id}/close',
    roles: senders,
    input: Closing.extend({ id: Id }),
    output: WorkItem,
  },
  'work.decide': {
    summary: 'Record a decision and its reason',
    method: 'POST',
    path: '/work/{id}/decisions',
    status: 201,
    roles: senders,
    input: NewDecision.extend({ id: Id }),
    output: WorkItem,
  },
  'work.attach': {
    summary: 'Keep a text or a link with an item',
    method: 'POST',
    path: '/work/{id}/artifacts',
    status: 201,
    roles: senders,
    input: NewWorkArtifact.extend({ id: Id }),
    output: WorkItem,
  },
  'work.pin': {
    summary: 'Pin a value to an item, or take it away',
    method: 'POST',
    path: '/work/{id}/values',
    roles: senders,
    input: ValueChange.extend({ id: Id }),
    output: WorkItem,
  },
  'tasks.add': {
    summary: 'Add tasks to an item',
    method: 'POST',
    path: '/work/{id}/tasks',
    status: 201,
    roles: senders,
    input: z.strictObject({ id: Id, tasks: NewTasks.min(1) }),
    output: WorkItem,
  },
  'tasks.update': {
    summary: 'Change, block, retry or finish a task',
    method: 'PATCH',
    path: '/work/{id}/tasks/{key}',
    roles: senders,
    input: TaskChange.extend({ id: Id }),
    output: WorkItem,
  },
  'signals.create': {
    summary: 'Wake a conversation later, once',
    method: 'POST',
    path: '/conversations/{id}/signals',
    status: 201,
    roles: senders,
    input: NewSignal.extend({ id: Id }),
    output: Signal,
  },
  'signals.list': {
    summary: 'List a conversation’s signals',
    method: 'GET',
    path: '/conversations/{id}/signals',
    roles: everyone,
    input: z.strictObject({ id: Id, ...paging }),
    output: listOf(Signal),
  },
  'signals.cancel': {
    summary: 'Take a signal back',
    method: 'DELETE',
    path: '/conversations/{id}/signals/{signalId}',
    repeatable: true,
    roles: senders,
    input: z.strictObject({ id: Id, signalId: Id }),
    output: Signal,
  },
  'workflows.list': {
    summary: 'List the workflows that the token may start',
    method: 'GET',
    path: '/workflows',
    roles: everyone,
    input: z.strictObject(inWorkspace),
    output: listOf(Workflow),
  },
  'workflows.start': {
    summary: 'Make a work item from a workflow',
    method: 'POST',
    path: '/workflows/{name}/start',
    status: 201,
    roles: senders,
    input: z.strictObject({
      name: Id,
      inputs: z.record(z.string(), ParsedJson).default({}),
      ...creationFields,
    }),
    output: CreatedItem,
  },
} as const satisfies Record<string, Operation>
