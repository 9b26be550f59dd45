/**
 * Whether the model was given an address, or made it up. Following a link tells its site only that the link was
 * followed, while an address of the model's making can carry anything that the model knows.
 */
import { type Config, findAgent, MACHINE_TOOLS } from '@turnkeep/contracts'
import { findMentions, type Mention, type TurnRow } from '@turnkeep/db'
import type { LockedConversation } from '../turns/locked-conversation.ts'

const CONTINUES_HOST = /[\w.@-]/
/** What may follow a whole address: a fragment, or punctuation and then whatever ends a link in text, Markdown or JSON. */
const ENDS_ADDRESS = /^(#|[.,;:!?*_]*($|[\s<>"'`)\]|}，。；）」”’]))/
const LOOKAHEAD_CHARACTERS = 8
/** The code of a space. Those below it are control characters, and each is read as one. */
const SPACE = 0x20

/** As written and as sent. The scheme is left out, as people often do, and so is the fragment, which is never sent. */
export function spellingsOf(address: string): string[] {
  const { host, pathname, search } = new URL(address)
  const written = address.replace(/^https?:\/\//i, '').replace(/#.*/s, '')
  return [...new Set([written, `${host}${pathname}${search}`, ...(pathname + search === '/' ? [host] : [])])]
}

/** Undoes what JSON and Markdown do to an address and to the characters around it. */
const unescaped = (text: string): string =>
  text.replace(/\\+(?:([bfnrt])|u([\da-fA-F]{4}))?/g, (_, letter?: string, code?: string) => {
    if (code) return String.fromCharCode(Math.max(Number.parseInt(code, 16), SPACE))
    return letter ? ' ' : ''
  })

/** Whether one of the spellings stands in the text as a whole address, and not as a part of a longer one. */
export function mentionsWhole(escaped: string, spellings: readonly string[]): boolean {
  const text = unescaped(escaped)
  return spellings.some((spelling) => {
    for (
      let start = text.indexOf(spelling);
      start >= 0;
      start = text.indexOf(spelling, start + spelling.length)
    ) {
      const end = start + spelling.length
      const following = text.slice(end, end + LOOKAHEAD_CHARACTERS)
      if (!CONTINUES_HOST.test(text[start - 1] ?? '') && ENDS_ADDRESS.test(following)) return true
    }
    return false
  })
}

/** For a model's own text, in any case and also after an encoded scheme. It must find all that `mentionsWhole` does. */
export function mentionsLoosely(escaped: string, lowerCaseSpellings: readonly string[]): boolean {
  const text = unescaped(escaped).toLowerCase()
  return [text, text.replaceAll('%2f%2f', '//')].some((each) => mentionsWhole(each, lowerCaseSpellings))
}

function configTexts(config: Config, agent: string): string[] {
  const laidOut = JSON.stringify([config.heartbeats[agent]?.checklist, config.workflows])
  return [findAgent(config, agent)?.instructions ?? '', laidOut]
}

/**
 * True if a sender or the config gave the address, or if a source did before any model wrote it. So a tool that repeats
 * its arguments gives nothing. `echoingTools` are the gateway tools whose results can be a model's own words.
 */
export async function wasAddressGiven(
  { db, row }: LockedConversation,
  turn: TurnRow,
  address: string,
  { config, echoingTools }: { config: Config; echoingTools: readonly string[] },
): Promise<boolean> {
  const spellings = spellingsOf(address)
  if (configTexts(config, row.agent).some((text) => mentionsWhole(text, spellings))) return true
  // A service may well decode or lower-case an argument before it repeats it.
  const loose = [
    ...spellings,
    ...spellings.map((each) => encodeURIComponent(Buffer.from(each).toString())),
  ].map((each) => each.toLowerCase())
  const mentions = await findMentions(db, row, {
    spellings: loose,
    ancestorIds: turn.lineage.ancestors.map(({ conversationId }) => conversationId),
    echoingTools: `^(${echoingTools.join('|')})$|(^|_)(${MACHINE_TOOLS.join('|')})$`,
  })
  const isWhole = ({ by, text }: Mention): boolean =>
    by === 'model' ? mentionsLoosely(text, loose) : mentionsWhole(text, spellings)
  return (mentions.find(isWhole)?.by ?? 'model') !== 'model'
}
