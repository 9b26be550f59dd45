/** What is left of an event after an erasure. It keeps its number and its type's shape, so prompts stay valid. */
import {
  type ArtifactRef,
  ERASED,
  type EventData,
  type EventType,
  type TranscriptEvent,
} from '@turnkeep/contracts'
import type { MarkedEvent, PersonTraces } from '@turnkeep/db'
import type { ResultClasses } from '../../access/data-classes.ts'

const unchanged = <T>(data: T): T => data

const emptied = ({ id }: ArtifactRef): ArtifactRef => ({
  id,
  name: ERASED,
  mediaType: 'text/plain',
  bytes: 0,
})

/** For a type with text, each function lists the fields that stay. So a field that is added later is erased by default. */
const blanks: { [T in EventType]: (data: EventData<T>) => EventData<T> } = {
  'message.user': ({ sender, source, replaces }) => ({ text: ERASED, sender, source, replaces }),
  'message.withdrawn': unchanged,
  'message.assistant': () => ({ text: ERASED }),
  'question.asked': ({ actionId }) => ({ actionId, text: ERASED, options: [] }),
  notice: ({ code }) => ({ code, text: ERASED }),
  'turn.started': unchanged,
  'turn.input': unchanged,
  'turn.told': unchanged,
  'turn.requeued': unchanged,
  'turn.waiting': unchanged,
  'turn.completed': () => ({}),
  'turn.failed': ({ error: { code } }) => ({ error: { code, detail: ERASED } }),
  'turn.cancelled': unchanged,
  'turn.merged': unchanged,
  'child.started': unchanged,
  'child.ended': unchanged,
  'conversation.handoff': ({ from, to }) => ({ from, to, note: ERASED }),
  'action.started': unchanged,
  'action.ended': unchanged,
  'action.resolved': unchanged,
  'approval.requested': ({ approvalId, actionId, tool, offersAlways, expiresAt }) => ({
    approvalId,
    actionId,
    tool,
    offersAlways,
    expiresAt,
    input: {},
    why: ERASED,
  }),
  'approval.closed': ({ approvalId, status, by }) => ({ approvalId, status, by, reason: null }),
  'model.response': ({ model, text, toolCalls, finish, usage, step, epoch, refusedFiles, misfit }) => ({
    refusedFiles,
    model,
    finish,
    usage,
    step,
    epoch,
    text: text && ERASED,
    misfit: misfit && ERASED,
    toolCalls: toolCalls.map(({ id, name, indirect }) => ({ id, name, indirect, arguments: '{}' })),
  }),
  // A local time says where the person was.
  'context.added': ({ time }) => ({ time: time?.endsWith(' UTC') ? time : undefined }),
  'context.quoted': () => ({ copies: [] }),
  'context.withheld': unchanged,
  'connection.requested': unchanged,
  'connection.closed': unchanged,
  'state.checkpoint': ({ through, reason, summary }) => ({
    through,
    reason,
    summary: summary && ERASED,
    pins: {},
  }),
  'state.pinned': ({ by }) => ({ key: ERASED, value: null, by }),
  'tool.result': ({ actionId, tool, step, place, status, artifacts }) => ({
    actionId,
    tool,
    step,
    place,
    status,
    text: ERASED,
    artifacts: artifacts.map(emptied),
  }),
  'tool.resolved': ({ actionId, tool, status }) => ({ actionId, tool, status, text: ERASED }),
  'tool.stopped': () => ({ text: ERASED }),
  diagnostic: ({ code }) => ({ code, detail: ERASED }),
}

export interface Quotes extends PersonTraces {
  resultClasses: ResultClasses
  /** What the erased person pinned in this conversation. */
  pins: { key: string; value: string | null }[]
}

export function withoutPins<T extends string | null>(
  pins: Record<string, T>,
  theirs: Quotes['pins'],
): Record<string, T> {
  const isTheirs = ([key, value]: [string, T]): boolean =>
    theirs.some((pin) => pin.key === key && (value === null || pin.value === value))
  return Object.fromEntries(Object.entries(pins).filter((pin) => !isTheirs(pin)))
}

function blank<T extends EventType>({ type, data }: { type: T; data: EventData<T> }): EventData<T> {
  return blanks[type](data)
}

/** Someone else's message without the erased person's quoted messages and their files. */
function withoutQuotedMessages(
  { quoted = [], attachments, ...message }: EventData<'message.user'>,
  authors: PersonTraces['authors'],
): EventData<'message.user'> {
  const theirs = quoted.filter(({ author }) =>
    authors.some(({ issuer, user }) => issuer === author?.issuer && user === author.user),
  )
  return {
    ...message,
    quoted: quoted.map((each) =>
      theirs.includes(each) ? { kind: each.kind, nested: each.nested, text: ERASED } : each,
    ),
    attachments: attachments?.filter(({ name }) => !theirs.some(({ files }) => files?.includes(name))),
  }
}

/** Removes what someone else's event may quote of the erased person. Undefined if the whole event must be blanked. */
function withoutQuotes(
  { event, isCopy }: MarkedEvent,
  { ids, quoted, authors, pins, resultClasses }: Quotes,
): TranscriptEvent['data'] | undefined {
  switch (event.type) {
    case 'context.added': {
      const { data } = event
      return {
        ...data,
        memories: data.memories?.filter(({ id }) => !ids.includes(id)),
        pins: data.pins && withoutPins(data.pins, pins),
        work: ids.some((id) => data.work?.includes(id)) ? undefined : data.work,
      }
    }
    case 'context.quoted':
      return { copies: event.data.copies.filter(({ id }) => !ids.includes(id)) }
    case 'state.checkpoint':
      return {
        ...event.data,
        summary: event.data.summary && ERASED,
        pins: withoutPins(event.data.pins, pins),
      }
    // Reasoning quotes freely, and is valid only after the very prompt that it followed.
    case 'model.response':
      return { ...event.data, replay: undefined }
    case 'tool.result':
      return isCopy || resultClasses.get(event.data.tool) === 'quotedTranscript' ? undefined : event.data
    case 'message.user': {
      if (!isCopy) return event.data
      if (event.data.quoted) return withoutQuotedMessages(event.data, authors)
      const isOthers = (line: string): boolean => !quoted.some((start) => `\n${line}`.startsWith(start))
      const history = event.data.history?.map(({ role, text }) => ({
        role,
        text: text.split('\n').filter(isOthers).join('\n'),
      }))
      return history && { ...event.data, history }
    }
    default:
      return isCopy ? undefined : event.data
  }
}

export function eraseFromEvent(
  marked: MarkedEvent,
  quotes: Quotes,
): { data: TranscriptEvent['data']; isBlank: boolean } {
  const kept = marked.isTheirs ? undefined : withoutQuotes(marked, quotes)
  return { data: kept ?? blank(marked.event), isBlank: kept === undefined }
}
