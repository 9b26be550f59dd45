import { z } from 'zod'
import { Principal } from './access.ts'
import { ActionOutcome, Approval, ApprovalStatus } from './action.ts'
import { ArtifactRef } from './artifact.ts'
import { Checkpoint, TurnContext } from './context.ts'
import { Content } from './envelope.ts'
import { Copy } from './memory.ts'
import { ModelResponse } from './model.ts'
import { TurnError, TurnWait } from './turn.ts'

export const EVENT_VERSION = 1

/** Replaces the text of a person who was erased. */
export const ERASED = '[erased]'

/** Each type of event has one category. A `user` token sees only `chat` and `activity`. */
export type EventCategory = 'chat' | 'activity' | 'tool' | 'diagnostic'

/** What an action whose outcome was unknown turned out to be. */
const Resolution = z.object({ actionId: z.uuid(), tool: z.string(), status: z.enum(['succeeded', 'failed']) })

const eventTypes = {
  'message.user': {
    category: 'chat',
    data: Content.extend({
      sender: Principal,
      /** The `id` that the sender gave through the API, so that the sender can recognise the message. */
      id: z.string().optional(),
      attachments: z.array(ArtifactRef).optional(),
      /** What produced the message, if the sender did not write it: `child`, `handoff`, `schedule` and so on. */
      source: z.string().optional(),
      /**
       * The text is too large for the window. Prompts get `length` characters of it, and the artifact has all of it.
       */
      excerpt: z.object({ length: z.int(), artifact: ArtifactRef }).optional(),
      /** This is a new version of the message with that sequence number, which still waited. No turn takes that one in. */
      replaces: z.int().optional(),
    }),
  },
  /** The message with this sequence number still waited when it was deleted, or edited so that it is not for the agent. */
  'message.withdrawn': {
    category: 'chat',
    data: z.object({ message: z.int(), reason: z.enum(['deleted', 'unaddressed']) }),
  },
  'message.assistant': { category: 'chat', data: z.object({ text: z.string() }) },
  /** The agent's question. The next message from the turn's principal answers it. */
  'question.asked': {
    category: 'chat',
    data: z.object({ actionId: z.uuid(), text: z.string(), options: z.array(z.string()) }),
  },
  /** A message to a sender from Turnkeep itself, not from the agent. */
  notice: { category: 'chat', data: z.object({ code: z.string(), text: z.string() }) },

  /** A runtime began an attempt. */
  'turn.started': { category: 'activity', data: z.object({ attempt: z.int() }) },
  /** The turn took in the messages with these sequence numbers. Prompts follow this order, not arrival. */
  'turn.input': { category: 'activity', data: z.object({ messages: z.array(z.int()) }) },
  'turn.requeued': {
    category: 'activity',
    data: z.object({ reason: z.enum(['crashed', 'released', 'woken', 'paused']) }),
  },
  'turn.waiting': { category: 'activity', data: z.object({ for: TurnWait }) },
  'turn.completed': { category: 'activity', data: z.object({}) },
  'turn.failed': { category: 'activity', data: z.object({ error: TurnError }) },
  'turn.cancelled': {
    category: 'activity',
    data: z.object({ reason: z.enum(['requested', 'interrupted', 'parent', 'timeout']), by: Principal }),
  },
  'turn.merged': { category: 'activity', data: z.object({ into: z.uuid() }) },
  'child.started': {
    category: 'activity',
    data: z.object({ actionId: z.uuid(), agent: z.string(), conversationId: z.uuid(), turnId: z.uuid() }),
  },
  'child.ended': {
    category: 'activity',
    data: z.object({
      actionId: z.uuid(),
      conversationId: z.uuid(),
      status: z.enum(['completed', 'failed', 'cancelled', 'timeout']),
    }),
  },
  'conversation.handoff': {
    category: 'activity',
    data: z.object({ from: z.string(), to: z.string(), note: z.string() }),
  },
  'action.started': { category: 'activity', data: z.object({ actionId: z.uuid(), tool: z.string() }) },
  'action.ended': {
    category: 'activity',
    data: z.object({ actionId: z.uuid(), tool: z.string(), status: ActionOutcome }),
  },
  /** `by` is an operator, or null for a late result. The conversations above a child get this event too. */
  'action.resolved': { category: 'activity', data: Resolution.extend({ by: Principal.nullable() }) },
  'approval.requested': {
    category: 'activity',
    data: Approval.pick({
      actionId: true,
      tool: true,
      input: true,
      why: true,
      offersAlways: true,
      expiresAt: true,
    }).extend({
      approvalId: z.uuid(),
    }),
  },
  'approval.closed': {
    category: 'activity',
    data: z.object({
      approvalId: z.uuid(),
      status: ApprovalStatus,
      by: Principal.nullable(),
      reason: z.string().nullable(),
    }),
  },
  /** A call waits for a credential. The link to connect is never in a transcript: `connections.link` makes it. */
  'connection.requested': {
    category: 'activity',
    data: z.object({
      actionId: z.uuid(),
      source: z.string(),
      type: z.enum(['token', 'oauth']),
      /** Who must connect. Null for a shared connection, which an admin makes. */
      personId: z.uuid().nullable(),
      why: z.enum(['missing', 'lapsed', 'scopes']),
      expiresAt: z.iso.datetime(),
    }),
  },
  'connection.closed': {
    category: 'activity',
    data: z.object({
      actionId: z.uuid(),
      source: z.string(),
      status: z.enum(['connected', 'declined', 'expired', 'cancelled']),
    }),
  },

  'model.response': {
    category: 'tool',
    data: ModelResponse.extend({
      step: z.int(),
      epoch: z.string().optional(),
      /** The request passed only once these artifacts were left out. Later prompts leave them out too. */
      refusedFiles: z.array(z.uuid()).optional(),
      /** Set when the response was a reply with a schema violation. It is the text that asks the model for a repair. */
      misfit: z.string().optional(),
    }),
  },
  /** Context that goes into prompts together with the preceding input. */
  'context.added': { category: 'tool', data: TurnContext },
  /** Memories and passages that nearby events quote, or may, although no other event in the prompt holds them. */
  'context.quoted': { category: 'tool', data: z.object({ copies: z.array(Copy) }) },
  /** From here on, prompts leave out exactly these memories and passages. The id `summary` stands for the summary. */
  'context.withheld': { category: 'tool', data: z.object({ ids: z.array(z.string()) }) },
  'state.checkpoint': { category: 'tool', data: Checkpoint },
  'state.pinned': {
    category: 'tool',
    data: z.object({ key: z.string(), value: z.string().nullable(), by: Principal }),
  },
  /** A tool call's result, as the model gets it. `place` is the call's index in that step's response. */
  'tool.result': {
    category: 'tool',
    data: z.object({
      actionId: z.uuid(),
      tool: z.string(),
      step: z.int(),
      place: z.int(),
      status: ActionOutcome,
      text: z.string(),
      artifacts: z.array(ArtifactRef),
    }),
  },
  /** A resolution, as the model gets it once a `turn.told` names this event. */
  'tool.resolved': { category: 'tool', data: Resolution.extend({ text: z.string() }) },
  /** Says which background work was stopped, as the model gets it once a `turn.told` names this event. */
  'tool.stopped': { category: 'tool', data: z.object({ text: z.string() }) },
  /** The turn put the `tool.resolved` and `tool.stopped` events with these sequence numbers into its prompt. */
  'turn.told': { category: 'tool', data: z.object({ events: z.array(z.int()) }) },

  /** The details of a failure, for operators. */
  diagnostic: { category: 'diagnostic', data: z.object({ code: z.string(), detail: z.string() }) },
} as const satisfies Record<string, { category: EventCategory; data: z.ZodType }>

export type EventType = keyof typeof eventTypes
export type EventData<T extends EventType> = z.infer<(typeof eventTypes)[T]['data']>

/** An event before it has its place in a transcript. */
export type NewEvent<T extends EventType = EventType> = {
  [K in T]: { type: K; turnId: string | null; data: EventData<K> }
}[T]

export type TranscriptEvent<T extends EventType = EventType> = NewEvent<T> & { seq: number; at: string }

// Object.keys forgets the key type.
const allTypes = Object.keys(eventTypes) as EventType[]

export function eventTypesIn(categories: readonly EventCategory[]): EventType[] {
  return allTypes.filter((type) => categories.includes(eventTypes[type].category))
}

const eventOf = (type: EventType): z.ZodType =>
  z.object({
    seq: z.int(),
    type: z.literal(type),
    turnId: z.uuid().nullable(),
    at: z.iso.datetime(),
    data: eventTypes[type].data,
  })

// Mapping over the table loses the link between a type and its data, which the type above keeps.
export const TranscriptEvent = z.union(allTypes.map(eventOf)) as z.ZodType<TranscriptEvent>

/**
 * Provisional text of a model call, never stored. A subscriber's deltas are contiguous, so `offset: 0`
 * means that a new text begins: drop what came before it.
 */
export const Delta = z.object({
  conversationId: z.uuid(),
  turnId: z.uuid(),
  attempt: z.int(),
  step: z.int(),
  retry: z.int().describe('Counts repeats of the model call within this attempt and step.'),
  offset: z.int().describe('UTF-16 code units of this call’s text before `text`.'),
  text: z.string(),
})
export type Delta = z.infer<typeof Delta>
