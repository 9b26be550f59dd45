/** Formats a transcript's events for a terminal. An event whose type has no formatter is not shown. */

import type { EventData, EventType, Principal, TranscriptEvent } from '@turnkeep/contracts'
import { withQuoted } from '@turnkeep/contracts'
import { formatRequest } from './approval.ts'
import { describeClosedRequest, describeConnectionRequest } from './connection.ts'
import { describeFailure } from './failure.ts'
import { oneLine, printable, type Style, styled } from './text.ts'

/** A message, or a note on what happened. No empty line follows a `tight` note. */
export type Line = { speaker: string; text: string } | { note: string; style: Style; tight?: boolean }

export interface SpeakerNames {
  agent: string
  nameOf(sender: Principal): string
}

export function questionText({ text, options }: EventData<'question.asked'>): string {
  return [text, ...options.map((option, at) => `  ${at + 1}. ${oneLine(option)}`)].join('\n')
}

export function toolActivity(tool: string, state: string): string {
  return `· ${oneLine(tool)}: ${state}`
}

function describeClosedApproval(
  { status, by, reason }: EventData<'approval.closed'>,
  { nameOf }: SpeakerNames,
): string {
  if (!by)
    return oneLine(
      `The approval ${status === 'expired' ? 'expired' : 'was withdrawn'}. ${reason ?? ''}`.trim(),
    )
  return oneLine(
    `${status === 'approved' ? 'Approved' : 'Denied'} by ${nameOf(by)}${reason ? `: ${reason}` : '.'}`,
  )
}

const formatters: { [T in EventType]?: (data: EventData<T>, names: SpeakerNames) => Line | undefined } = {
  'message.user': ({ text, quoted, replaces, sender, source }, { nameOf }) => ({
    speaker: `${source ?? nameOf(sender)}${replaces === undefined ? '' : ' (changed while it waited)'}`,
    text: withQuoted(text, quoted),
  }),
  'message.withdrawn': ({ reason }) => ({
    note: `A waiting message ${reason === 'deleted' ? 'was deleted' : 'lost its mention'}, and is not answered.`,
    style: 'dim',
  }),
  'message.assistant': ({ text }, { agent }) => ({ speaker: agent, text }),
  'question.asked': (question, { agent }) => ({ speaker: agent, text: questionText(question) }),
  notice: ({ text }) => ({ note: text, style: 'dim' }),
  'approval.requested': (request) => ({ note: formatRequest(request), style: 'bold' }),
  'approval.closed': (data, names) => ({
    note: describeClosedApproval(data, names),
    style: 'dim',
    tight: true,
  }),
  'connection.requested': (request) => ({ note: describeConnectionRequest(request), style: 'bold' }),
  'connection.closed': (data) => ({ note: describeClosedRequest(data), style: 'dim', tight: true }),
  'action.ended': ({ tool, status }) => {
    if (tool === 'ask_user' && status === 'succeeded') return undefined
    const state = status === 'unknown' ? 'unknown, it may or may not have taken effect' : status
    return { note: toolActivity(tool, state), style: status === 'succeeded' ? 'dim' : 'red', tight: true }
  },
  'child.started': ({ agent }) => ({
    note: toolActivity('delegate', `${agent} has begun`),
    style: 'dim',
    tight: true,
  }),
  'conversation.handoff': ({ from, to }) => ({ note: `${from} has handed over to ${to}.`, style: 'dim' }),
  'turn.requeued': ({ reason }) =>
    reason === 'woken'
      ? undefined
      : {
          note:
            reason === 'paused'
              ? 'The agent is paused, so the turn waits.'
              : 'The turn lost its process, and goes on in another.',
          style: 'dim',
        },
  // Only staff are sent these.
  diagnostic: ({ detail }) => ({ note: detail, style: 'dim', tight: true }),
  'turn.failed': ({ error }) => ({ note: `Failed: ${describeFailure(error)}`, style: 'red' }),
  'turn.cancelled': ({ reason }) => ({
    note: reason === 'interrupted' ? 'Cancelled by a newer message.' : 'Cancelled.',
    style: 'dim',
  }),
}

export function lineOf<T extends EventType>(
  event: { type: T; data: EventData<T> },
  names: SpeakerNames,
): Line | undefined {
  return formatters[event.type]?.(event.data, names)
}

export function label(speaker: string): string {
  return `${styled('bold', `${printable(speaker)}>`)} `
}

export function formatLine(line: Line): string {
  const text =
    'note' in line ? styled(line.style, printable(line.note)) : label(line.speaker) + printable(line.text)
  return text.trimEnd() + ('note' in line && line.tight ? '\n' : '\n\n')
}

export function linesOf(events: TranscriptEvent[], names: SpeakerNames): Line[] {
  return events.flatMap((event) => lineOf(event, names) ?? [])
}
