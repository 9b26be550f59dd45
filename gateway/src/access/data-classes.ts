/** Seeing a conversation does not mean seeing all that is in it. Some data has a class, and each class has its readers. */
import type { Authority, EventType, MemoryAudience, Role, TranscriptEvent } from '@turnkeep/contracts'
import { eventTypesIn, isOperator, privateTo } from '@turnkeep/contracts'
import type { Caller } from './caller.ts'
import { ownAudience } from './caller.ts'

export type DataClass =
  /** Model responses, tool results and the files of those, and diagnostics. */
  | 'toolTraffic'
  /** What an agent remembers from other conversations. */
  | 'memory'
  /** What an application vouched for with a message. */
  | 'appContext'
  /** A model's reasoning, which is only ever sent back to its provider. */
  | 'reasoning'
  /** A tool's quotation of its own conversation. Erasing a person blanks these too. */
  | 'quotedTranscript'

const readers: Record<DataClass, readonly Role[]> = {
  toolTraffic: ['admin', 'operator', 'viewer', 'app'],
  memory: ['admin', 'operator', 'app'],
  appContext: ['admin', 'operator', 'viewer', 'app'],
  reasoning: [],
  quotedTranscript: ['admin', 'operator', 'viewer', 'app'],
}

/** By tool name: the class that a tool has declared for its results. */
export type ResultClasses = ReadonlyMap<string, DataClass>

export function mayRead({ principal }: Authority, dataClass: DataClass): boolean {
  return readers[dataClass].includes(principal.role)
}

const ALL_EVENTS = eventTypesIn(['chat', 'activity', 'tool', 'diagnostic'])
const EVENTS_WITHOUT_TOOL_TRAFFIC = eventTypesIn(['chat', 'activity'])

export function visibleEventTypes(caller: Caller): readonly EventType[] {
  return mayRead(caller, 'toolTraffic') ? ALL_EVENTS : EVENTS_WITHOUT_TOOL_TRAFFIC
}

/** An event of a visible type, without the classes of data that the caller may not read. */
export function eventFor(
  caller: Caller,
  event: TranscriptEvent,
  resultClasses: ResultClasses,
): TranscriptEvent {
  switch (event.type) {
    case 'model.response':
      return mayRead(caller, 'reasoning') ? event : { ...event, data: { ...event.data, replay: undefined } }
    case 'context.added':
      return mayRead(caller, 'memory') ? event : { ...event, data: { ...event.data, memories: undefined } }
    case 'context.quoted':
      return mayRead(caller, 'memory') ? event : { ...event, data: { copies: [] } }
    case 'message.user': {
      const { context: _, ...data } = event.data
      return mayRead(caller, 'appContext') ? event : { ...event, data }
    }
    case 'tool.result':
      // Memory is the only class of result that is closed to a role which reads tool traffic.
      return mayRead(caller, resultClasses.get(event.data.tool) ?? 'toolTraffic')
        ? event
        : { ...event, data: { ...event.data, text: '[A viewer sees no memories.]', artifacts: [] } }
    default:
      return event
  }
}

/**
 * Whether the caller is an operator who is about to read what is private to someone else: a conversation, the
 * arguments of its tool calls, a memory or a work item. That is allowed, and audited.
 */
export function isReadingOthersPrivateData(caller: Caller, audience: MemoryAudience): boolean {
  return (
    isOperator(caller.principal.role) &&
    audience.startsWith(privateTo('')) &&
    audience !== ownAudience(caller)
  )
}
