/** Inputs that cost far more than their size suggests. The tests and `npm run bench:inputs` share them. */

export const SLOW_PATTERN = '^(\\w+\\s?)*$'
/** The hyphen makes `SLOW_PATTERN` try every way of splitting what comes before it. */
export const HYPHENATED_NAME = 'Wolfeschlegelsteinhausenbergerdorffwelchevoral-Meyers'

export const COSTLY_TOOL_INPUT = {
  type: 'object',
  properties: {
    name: { type: 'string', pattern: SLOW_PATTERN },
    rows: { type: 'array', uniqueItems: true },
    link: { type: 'string', format: 'url' },
  },
}

export const COSTLY_ARGUMENTS = {
  pattern: { name: HYPHENATED_NAME },
  uniqueItems: { rows: Array.from({ length: 10_000 }, (_, id) => ({ id: Math.max(id, 1) })) },
  url: { link: `http://${'a:'.repeat(2048)} ` },
}

/** A JSON list of `item` that has about this many characters. */
export const listOf = (item: string, chars: number) =>
  `[${`${item},`.repeat(chars / (item.length + 1))}${item}]`

export const cardOf = (id: number) => `4111-${String(id).padStart(11, '0')}`

/** About 14 MB of customers. Each has a `card`, and the `note` at the end repeats one. */
export function customers(): string {
  const rows = Array.from({ length: 100_000 }, (_, id) => ({
    id,
    card: cardOf(id),
    about: 'a customer '.repeat(8),
  }))
  return JSON.stringify({ rows, note: `Paid with ${cardOf(7)}.` })
}
