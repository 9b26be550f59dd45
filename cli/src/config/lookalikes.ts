/** Characters that web pages and word processors put in place of YAML's own, and that YAML reads as text. */
import { Scalar, visit } from 'yaml'
import { type Fault, offsetOf, type Source } from './source.ts'

/** Spaces other than the plain one, and what shows as nothing. Joiners are left out, as words and emoji hold them. */
const UNSEEN = String.raw`[\u00a0\u00ad\u1680\u2000-\u200b\u200e\u200f\u202a-\u202f\u205f\u2060\u3000\ufeff]`
const ANYWHERE = new RegExp(UNSEEN)
/** In a value, only where a plain space would have meant something to YAML. Prose keeps the others. */
const AT_A_SEAM = new RegExp(`(?<=^|^-|^\\S+:)${UNSEEN}|${UNSEEN}(?=#|$)`)
const CURLY_QUOTED = /^(?:[“„”][^“”]*[”“]|[‘’][^‘’]*’)$/

function describeUnseen(character: string): string {
  const code = `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`
  if (character === '\u00a0')
    return `This line holds a no-break space (${code}): replace it with a plain one.`
  return /\p{Zs}/u.test(character)
    ? `This line holds an unusual space (${code}): replace it with a plain one.`
    : `This line holds an invisible character (${code}): remove it.`
}

/** For a line that is no YAML. */
export function lookalikeIn(line: string): string | undefined {
  const [unseen] = ANYWHERE.exec(line) ?? []
  return unseen && describeUnseen(unseen)
}

/** The first one in a key or value without quotes. With quotes, any character is taken as meant. */
export function lookalikeFault({ document, text }: Source): Fault | undefined {
  let fault: Fault | undefined
  visit(document, {
    Scalar(role, node) {
      if (node.type !== Scalar.PLAIN) return undefined
      const offset = offsetOf(node)
      const written = text.slice(offset, node.range?.[1])
      const unseen = (role === 'key' ? ANYWHERE : AT_A_SEAM).exec(written)
      if (unseen) fault = { offset: offset + unseen.index, path: [], message: describeUnseen(unseen[0]) }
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
