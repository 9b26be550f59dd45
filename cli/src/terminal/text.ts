import { exactJson } from '@turnkeep/contracts'

const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu

/**
 * Removes what could control a terminal or reorder a line. It looks at single characters, so an escape sequence that
 * is split between two pieces of a stream is made as harmless as a whole one.
 */
export function printable(text: string): string {
  return text.replaceAll('\x1b', '␛').replace(CONTROLS, '')
}

export function jsonLine(value: unknown): string {
  return `${exactJson(value)}\n`
}

/** Prepares untrusted text for use inside one of Turnkeep's own lines, so that it cannot pose as another line. */
export function oneLine(text: string): string {
  return printable(text).replace(/[^\S ]+/g, ' ')
}

const STYLES = { bold: 1, dim: 2, red: 31 } as const
export type Style = keyof typeof STYLES

export function styled(style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && stream.hasColors() ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text
}

/** In local time, to the minute. */
export function formatTime(iso: string): string {
  const time = new Date(iso)
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000)
  return shifted.toISOString().slice(0, 16).replace('T', ' ')
}
