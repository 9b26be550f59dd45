/**
 * A response's replay is its layout: where its reasoning, text and calls stood, and what the provider attached to
 * each. Text and arguments are not in it; they are taken from the message when it is sent again.
 */
import type { ModelEvent, Replay, ToolCall } from '@turnkeep/contracts'
import { z } from 'zod'

/** The provider's own fields. */
export type Seal = Record<string, unknown>

export type Piece =
  | { type: 'reasoning'; seal: Seal }
  | { type: 'text'; text: string; seal?: Seal | undefined }
  | { type: 'call'; call: ToolCall; seal?: Seal | undefined }

/** A seal is kept as JSON text, which storage neither reorders nor cleans. */
const StoredSeal = z.string().transform((text, context): Seal => {
  try {
    return JSON.parse(text)
  } catch {
    context.addIssue('This is not JSON')
    return z.NEVER
  }
})

const Layout = z.array(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('reasoning'), seal: StoredSeal }),
    z.object({ type: z.literal('text'), length: z.int(), seal: StoredSeal.optional() }),
    z.object({ type: z.literal('call'), seal: StoredSeal.optional() }),
  ]),
)
type Layout = z.infer<typeof Layout>

/** The events that follow a response's text: its calls, and its replay if anything in it is sealed. */
export function* callsAndReplay(pieces: Piece[]): Generator<ModelEvent> {
  for (const piece of pieces) if (piece.type === 'call') yield { type: 'toolCall', call: piece.call }
  if (!pieces.some(({ seal }) => seal)) return
  const replay = pieces.map((piece) => ({
    type: piece.type,
    ...(piece.type === 'text' && { length: piece.text.length }),
    ...(piece.seal && { seal: JSON.stringify(piece.seal) }),
  }))
  yield { type: 'replay', replay }
}

/** Undefined if the layout is not that of this text and these calls. */
function arrange(layout: Layout, text: string, calls: ToolCall[]): Piece[] | undefined {
  const lastText = layout.findLastIndex(({ type }) => type === 'text')
  const waiting = [...calls]
  const pieces: Piece[] = []
  let rest = text
  for (const [index, slot] of layout.entries()) {
    if (slot.type === 'reasoning') pieces.push(slot)
    else if (slot.type === 'call') {
      const call = waiting.shift()
      if (!call) return undefined
      pieces.push({ ...slot, call })
    } else {
      // The stored text may have been cleaned, so a length is no more than a guide.
      const splitsPair = (rest.codePointAt(slot.length - 1) ?? 0) > 0xffff
      const end = index === lastText ? rest.length : slot.length + Number(splitsPair)
      pieces.push({ type: 'text', text: rest.slice(0, end), seal: slot.seal })
      rest = rest.slice(end)
    }
  }
  return waiting.length === 0 && rest.trim() === '' ? pieces : undefined
}

/** At least one piece. No text is blank unless it is sealed, and reasoning is never last. */
export function piecesOf(text: string, calls: ToolCall[], replay: Replay | undefined): Piece[] {
  if (text.trim() === '' && calls.length === 0) return [{ type: 'text', text: '[No text.]' }]
  const layout = replay === undefined ? undefined : Layout.safeParse(replay).data
  const plain: Piece[] = [{ type: 'text', text }, ...calls.map((call): Piece => ({ type: 'call', call }))]
  const pieces = ((layout && arrange(layout, text, calls)) ?? plain).filter(
    (piece) => piece.type !== 'text' || piece.seal || piece.text.trim() !== '',
  )
  return pieces.slice(0, pieces.findLastIndex(({ type }) => type !== 'reasoning') + 1)
}
