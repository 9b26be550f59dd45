/**
 * Carries a number that JavaScript would round through code that parses or writes JSON, such as the MCP SDK. On the way it
 * is a string of its digits after a tag. The tag is random and is never sent, so no outside text can pose as such a number.
 */
import { randomUUID } from 'node:crypto'
import { replaceJsonNumbers } from '@turnkeep/contracts'

const TAG = `number-${randomUUID()}:`
const TAGGED_IN_JSON = new RegExp(`"${TAG}([^"]+)"`, 'g')

export const tagNumber = (written: string): string => TAG + written

/** The number as it was written, if the text is a tagged one. */
export function taggedNumberIn(text: string): string | undefined {
  return text.startsWith(TAG) ? text.slice(TAG.length) : undefined
}

/** Turns each tagged string of the JSON back into its number. */
export function writeExactNumbers(json: string): string {
  return json.replace(TAGGED_IN_JSON, '$1')
}

/** Up to 15 digits always survive, unless the exponent is out of range. */
function wouldChange(written: string): boolean {
  return (written.length > 15 || /e[+-]?\d{3}/i.test(written)) && String(Number(written)) !== written
}

/** As `JSON.parse`, but a number that would lose digits becomes a tagged string. */
export function parseExactly(json: string): unknown {
  return JSON.parse(
    replaceJsonNumbers(json, (number) => (wouldChange(number) ? `"${tagNumber(number)}"` : number)),
  )
}
