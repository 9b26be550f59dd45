/** Characters that web pages and word processors put in place of YAML's own, and that YAML reads as text. */
import { Scalar, visit } from 'yaml'
import { type Fault, offsetOf, type Source } from './source.ts'

/** Unusual spaces and invisible characters. Joiners are left out, as they occur in words and emoji. */
const INVISIBLE = String.raw`[\u00a0\u00ad\u1680\u2000-\u200b\u200e\u200f\u202a-\u202f\u205f\u2060\u3000\ufeff]`
const ANYWHERE = new RegExp(INVISIBLE)
/**
 * In a value, these count only where a plain space would have meant something to YAML. Elsewhere they may be prose.
 */
const WHERE_SPACE_MATTERS = new RegExp(`(?<=^|^-|^\\S+:)${INVISIBLE}|${INVISIBLE}(?=#|$)`)
const CURLY_QUOTED = /^(?:[“„”][^“”]*[”“]|[‘’][^‘’]*’)$/

function describeInvisible(character: string): string {
  const code = `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`
  if (character === '\u00a0')
    return `This line holds a no-break space (${code}): replace it with a plain one.`
  return /\p{Zs}/u.test(character)
    ? `This line holds an unusual space (${code}): replace it with a plain one.`
    : `This line holds an invisible character (${code}): remove it.`
}

/** Describes such a character in a line that could not be parsed. */
export function lookalikeIn(line: string): string | undefined {
  const [invisible] = ANYWHERE.exec(line) ?? []
  return invisible && describeInvisible(invisible)
}

/** Finds the first such character in an unquoted key or value. Inside quotes, any character is taken as intended. */
export function lookalikeFault({ document, text }: Source): Fault | undefined {
  let fault: Fault | undefined
  visit(document, {
    Scalar(role, node) {
      if (node.type !== Scalar.PLAIN) return undefined
      const offset = offsetOf(node)
      const written = text.slice(offset, node.range?.[1])
      const invisible = (role === 'key' ? ANYWHERE : WHERE_SPACE_MATTERS).exec(written)
      if (invisible)
        fault = { offset: offset + invisible.index, path: [], message: describeInvisible(invisible[0]) }
      else if (CURLY_QUOTED.test(written))
        fault = { offset, path: [], message: 'These quotes are curly: replace them with straight ones.' }
      else if (
        /^[\w-]+：/.test(written) &&
        text.slice(text.lastIndexOf('\n', offset) + 1, offset).trim() === ''
      )
        fault = { offset, path: [], message: 'This line holds a full-width colon: replace it with ": ".' }
      return fault && visit.BREAK
    },
  })
  return fault
}
