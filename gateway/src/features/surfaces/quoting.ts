/** Chooses what a message quotes, within limits on length, and decides which of that is outside text. */
import {
  type IncomingFile,
  type Mark,
  mergeMarks,
  outsideMark,
  type QuotedMessage,
  type SurfaceMessage,
  type SurfaceQuote,
} from '@turnkeep/contracts'
import { truncate } from '@turnkeep/runtime'
import { withoutConnectLinks } from '../connections/invitation.ts'
import { fileInMemory } from './files.ts'
import { cleanName } from './senders.ts'

export const MAX_EARLIER_MESSAGES = 50
const MAX_QUOTES = 10
/** For what the sender points at, and as much again for the rest of the thread. */
const MAX_CHARACTERS = 8000
const MAX_CHARACTERS_OF_ONE = { pointedAt: 6000, earlier: 2000, preview: 1000 }
/** A quoted message counts as this much more than its text, for its author's name and its heading. */
const OVERHEAD_CHARACTERS = 20

/** A quoted message whose files are yet to be fetched. */
export interface Quote {
  quoted: QuotedMessage
  files: readonly IncomingFile[]
  /** The sender replied to it or forwarded it. So its files come first, and the sender is told of any left out. */
  isPointedAt: boolean
  /** The platform's id, if it is a post of the agent's own. */
  ownPostId?: string | undefined
}

type Source = Omit<SurfaceQuote, 'kind'> & Pick<QuotedMessage, 'kind' | 'nested'>

export const missingEarlier = (note: string): Quote => ({
  quoted: { kind: 'earlier', text: '', note },
  files: [],
  isPointedAt: false,
})

/** The people of a channel are its conversations' people. A forward comes from elsewhere, unless the sender wrote it. */
function isOutside({ kind, bot, sender, isGuest }: Source, message: SurfaceMessage): boolean {
  if (kind === 'preview' || bot === 'other') return true
  return sender?.id !== message.sender.id && (kind === 'forward' || isGuest === true)
}

/** The mark that these quoted messages give their conversation. */
export function markOfQuoted(all: readonly QuotedMessage[]): Mark {
  const sourceOf = ({ kind, bot }: QuotedMessage): string =>
    kind === 'preview' || kind === 'forward' ? kind : bot ? 'bot' : 'guest'
  return mergeMarks(
    ...all.filter(({ outside }) => outside).map((each) => outsideMark(`chat:${sourceOf(each)}`)),
  )
}

/** A text that the sender points at and that is cut also comes whole, as a file. */
function toQuote(
  source: Source,
  { issuer, message }: { issuer: string; message: SurfaceMessage },
  { isPointedAt, room }: { isPointedAt: boolean; room: number },
): Quote {
  const { kind, nested, sender, bot, id, files = [], note } = source
  const limit = MAX_CHARACTERS_OF_ONE[kind === 'preview' ? kind : isPointedAt ? 'pointedAt' : 'earlier']
  // A reply to the DM that has a person's link would otherwise put the link into the transcript.
  const wholeText = withoutConnectLinks(source.text)
  const text = truncate(wholeText, Math.max(Math.min(limit, room), 0))
  const cut = wholeText.length - text.length
  const needsFile = cut > 0 && isPointedAt && kind !== 'preview'
  const quoted: QuotedMessage = {
    kind,
    nested,
    author: sender && { issuer, user: sender.id, name: cleanName(sender.name) },
    bot,
    outside: isOutside(source, message) || undefined,
    text,
    note: cut > 0 ? `Its last ${cut} characters are left out here.` : note,
  }
  const whole = needsFile ? [fileInMemory('whole-text.txt', 'text/plain', Buffer.from(wholeText))] : []
  return { quoted, files: [...whole, ...files], isPointedAt, ownPostId: bot === 'self' ? id : undefined }
}

/** An earlier message, and then what it forwards or previews. What it replies to is in the thread already. */
function sourcesOf(earlier: SurfaceMessage): Source[] {
  const inner = (earlier.quotes ?? []).filter(({ kind }) => kind !== 'reply').slice(0, MAX_QUOTES)
  if (earlier.text.trim() === '' && !earlier.files?.length && inner.length === 0) return []
  return [{ ...earlier, kind: 'earlier' }, ...inner.map((each): Source => ({ ...each, nested: true }))]
}

const lengthOf = (quotes: readonly Quote[]): number =>
  quotes.reduce((sum, { quoted }) => sum + quoted.text.length + OVERHEAD_CHARACTERS, 0)

/**
 * In the order of a prompt: the thread's first message, the newest of its others that fit, and what the message itself
 * quotes. Even the agent's own posts are quoted, as they are not in this conversation's transcript.
 */
export function chooseQuotes(
  issuer: string,
  message: SurfaceMessage,
  earlier: readonly SurfaceMessage[],
): Quote[] {
  const context = { issuer, message }
  let room = MAX_CHARACTERS
  function pointedAt(source: Source): Quote {
    const quote = toQuote(source, context, { isPointedAt: true, room })
    room -= lengthOf([quote])
    return quote
  }
  const { quotes = [], thread } = message
  const own = quotes.slice(0, MAX_QUOTES).map(pointedAt)
  if (quotes.length > MAX_QUOTES) {
    const note = `${quotes.length - MAX_QUOTES} more are left out.`
    own.push({ quoted: { kind: 'forward', text: '', note }, files: [], isPointedAt: false })
  }

  const unquoted = earlier.filter(({ id }) => !quotes.some((each) => each.kind === 'reply' && each.id === id))
  const first = unquoted.filter(({ id }) => id === thread).flatMap(sourcesOf)
  const others: Quote[] = []
  let isWhole = earlier.length < MAX_EARLIER_MESSAGES
  for (const each of unquoted.filter(({ id }) => id !== thread).reverse()) {
    const next = sourcesOf(each).map((source) =>
      toQuote(source, context, { isPointedAt: false, room: MAX_CHARACTERS }),
    )
    if (lengthOf([...next, ...others]) > MAX_CHARACTERS) {
      isWhole = false
      break
    }
    others.unshift(...next)
  }
  const gap = isWhole ? [] : [missingEarlier('Older messages of this thread may be left out here.')]
  return [...first.map(pointedAt), ...gap, ...others, ...own]
}
