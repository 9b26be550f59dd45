import { z } from 'zod'
import { Principal } from './access.ts'
import { ActionOutcome, Approval, ApprovalStatus } from './action.ts'
import { ArtifactRef } from './artifact.ts'
import { Checkpoint, TurnContext } from './context.ts'
import { Content } from './envelope.ts'
import { ModelResponse } from './model.ts'
import { TurnError, TurnWait } from './turn.ts'

export const EVENT_VERSION = 1

/** Stands where the text of an erased person was. */
export const ERASED = '[erased]'

/** The transcript keeps these apart. A `user` token sees the first two. */
export type EventCategory = 'chat' | 'activity' | 'tool' | 'diagnostic'

const eventTypes = {
  'message.user': {
    category: 'chat',
    data: Content.extend({
      sender: Principal,
      /** The `id` that it was sent with through the API, by which its sender knows it again. */
      id: z.string().optional(),
      attachments: z.array(ArtifactRef).optional(),
      /** What wrote it, where that was not its sender: `child`, `handoff`, `schedule` and so on. */
      source: z.string().optional(),
      /** The text is too large for the window. Prompts hold `length` characters of it, and this artifact all. */
      excerpt: z.object({ length: z.int(), artifact: ArtifactRef }).optional(),
    }),
  },
  'message.assistant': { category: 'chat', data: z.object({ text: z.string() }) },
  /** The agent's question. The next message from the turn's principal answers it. */
  'question.asked': {
    category: 'chat',
    data: z.object({ actionId: z.uuid(), text: z.string(), options: z.array(z.string()) }),
  },
  /** Turnkeep's own word to a sender. */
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

  'model.response': {
    category: 'tool',
    data: ModelResponse.extend({
      step: z.int(),
      epoch: z.string().optional(),
      /** It was meant as the reply and does not fit the turn's schema. This is what the model is told. */
      misfit: z.string().optional(),
    }),
  },
  /** Goes into prompts with the input before it. */
  'context.added': { category: 'tool', data: TurnContext },
  'state.checkpoint': { category: 'tool', data: Checkpoint },
  'state.pinned': {
    category: 'tool',
    data: z.object({ key: z.string(), value: z.string().nullable(), by: Principal }),
  },
  /** What the model is told of the call at `place` in that step's response. */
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

  /** The operator's account of a failure. */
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
