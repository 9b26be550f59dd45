/** How a transcript's events read on a terminal. A type that is not in the table is not shown. */
import type { EventData, EventType, Principal, TranscriptEvent } from '@turnkeep/contracts'
import { printable, type Style, styled } from './text.ts'

/** What someone said, or a note on what happened. */
export type Line = { speaker: string; text: string } | { note: string; style: Style }

export interface Cast {
  agent: string
  nameOf(sender: Principal): string
}

export function principalName(principal: Principal): string {
  return principal.kind === 'person' ? principal.user : principal.name
}

const lines: { [T in EventType]?: (data: EventData<T>, cast: Cast) => Line } = {
  'message.user': ({ text, sender }, { nameOf }) => ({ speaker: nameOf(sender), text }),
  'message.assistant': ({ text }, { agent }) => ({ speaker: agent, text }),
  'turn.requeued': () => ({ note: 'The turn lost its process, and goes on in another.', style: 'dim' }),
  'turn.failed': ({ error }) => ({ note: `Failed: ${error.detail} (${error.code})`, style: 'red' }),
  'turn.cancelled': ({ reason }) => ({
    note: reason === 'interrupted' ? 'Cancelled by a newer message.' : 'Cancelled.',
    style: 'dim',
  }),
}

export function lineOf<T extends EventType>(
  event: { type: T; data: EventData<T> },
  cast: Cast,
): Line | undefined {
  return lines[event.type]?.(event.data, cast)
}

export function label(speaker: string): string {
  return `${styled('bold', `${printable(speaker)}>`)} `
}

export function formatLine(line: Line): string {
  const text =
    'note' in line ? styled(line.style, printable(line.note)) : label(line.speaker) + printable(line.text)
  return `${text.trimEnd()}\n\n`
}

export function linesOf(events: TranscriptEvent[], cast: Cast): Line[] {
  return events.flatMap((event) => lineOf(event, cast) ?? [])
}
