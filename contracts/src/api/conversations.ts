import { z } from 'zod'
import { Audience } from '../access.ts'
import { ArtifactRef } from '../artifact.ts'
import { numeric } from '../config/values.ts'
import { TranscriptEvent } from '../events.ts'
import { Turn, TurnStatus } from '../turn.ts'
import {
  everyone,
  Id,
  Identifier,
  inWorkspace,
  listOf,
  type Operation,
  paging,
  Seq,
  senders,
} from './operation.ts'

/** A sequence number. It may be given as text, because a page's `next` and an SSE id are text. */
export const Position = numeric(Seq)

export const Conversation = z.object({
  id: z.uuid(),
  workspace: z.string(),
  agent: z.string(),
  surface: z.string(),
  thread: z.string().nullable(),
  parentId: z.uuid().nullable(),
  audience: Audience,
  title: z.string().nullable(),
  archived: z.boolean(),
  lastSeq: z.int(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
})
export type Conversation = z.infer<typeof Conversation>

export const ListedConversation = Conversation.extend({
  opening: z
    .string()
    .nullable()
    .describe('The start of its first message. Null where opening the conversation would be audited.'),
  status: TurnStatus.nullable().describe('That of its first turn that has not ended.'),
})
export type ListedConversation = z.infer<typeof ListedConversation>

/** A conversation as it stood at `lastSeq`. Follow its events from there to keep it current. */
export const Snapshot = Conversation.extend({
  openTurns: z.array(Turn).describe('The turns that have not ended, in the order in which they run.'),
})
export type Snapshot = z.infer<typeof Snapshot>

export const ExportEntry = z.object({
  event: TranscriptEvent,
  artifacts: z.array(ArtifactRef.extend({ data: z.string().describe('Its bytes in base64.') })),
})
export type ExportEntry = z.infer<typeof ExportEntry>

export const conversationOperations = {
  'conversations.list': {
    summary: 'List conversations, the most recently active first',
    method: 'GET',
    path: '/conversations',
    roles: everyone,
    input: z.strictObject({
      q: Identifier.optional().describe(
        'Text in its title, its thread or, unless opening it would be audited, one of its messages.',
      ),
      agent: z.string().optional(),
      surface: Identifier.optional(),
      thread: Identifier.optional(),
      user: Identifier.optional().describe('Only those private to this user of yours.'),
      mine: z.boolean().default(false).describe('Only those that your own messages to a thread reach.'),
      parentId: z
        .uuid()
        .optional()
        .describe('Its children. Without this or `surface=child`, no child is listed.'),
      archived: z.boolean().default(false),
      ...inWorkspace,
      ...paging,
    }),
    output: listOf(ListedConversation),
  },
  'conversations.get': {
    summary: 'Read a snapshot of a conversation',
    method: 'GET',
    path: '/conversations/{id}',
    roles: everyone,
    input: z.strictObject({ id: Id }),
    output: Snapshot,
  },
  'conversations.update': {
    summary: 'Title or archive a conversation; a new message brings it back',
    method: 'PATCH',
    path: '/conversations/{id}',
    repeatable: true,
    roles: senders,
    input: z.strictObject({
      id: Id,
      title: z.string().min(1).max(200).nullable().optional(),
      archived: z.boolean().optional(),
    }),
    output: Conversation,
  },
  'conversations.events': {
    summary: 'Read the transcript, or follow it with `Accept: text/event-stream`',
    method: 'GET',
    path: '/conversations/{id}/events',
    roles: everyone,
    input: z.strictObject({
      id: Id,
      after: Position.default(0).describe('A sequence number, or the `next` of the page before.'),
      limit: z.int().min(1).max(10_000).default(200),
    }),
    output: listOf(TranscriptEvent),
  },
  'conversations.tail': {
    summary: 'Read the transcript from its end: pages go backwards, and each is in order',
    method: 'GET',
    path: '/conversations/{id}/tail',
    roles: everyone,
    input: z.strictObject({
      id: Id,
      before: Position.optional().describe('A sequence number, or the `next` of the page read last.'),
      limit: z.int().min(1).max(10_000).default(200),
    }),
    output: listOf(TranscriptEvent),
  },
  'conversations.export': {
    summary: 'Export a conversation with its events and their artifacts',
    method: 'GET',
    path: '/conversations/{id}/export',
    roles: everyone,
    input: z.strictObject({ id: Id, after: Position.default(0).describe('The `next` of the page before.') }),
    output: z.object({
      conversation: Conversation,
      items: z.array(ExportEntry),
      next: z.string().nullable(),
    }),
  },
} as const satisfies Record<string, Operation>
