/**
 * Providers want their reasoning and signatures sent back in later requests. A response's `replay` stores what that
 * takes: the order of its reasoning, text and calls, and the provider's own fields on each. The text and the arguments
 * are not in the replay. They are taken from the stored message.
 */
import type { ModelEvent, Replay, ToolCall } from '@turnkeep/contracts'
import { z } from 'zod'

/** What a provider attached to a piece of its response, such as a signature or encrypted reasoning. */
export type ProviderFields = Record<string, unknown>

/** One part of a response. In a stored replay, `providerFields` has the name `seal`. */
export type Piece =
  | { type: 'reasoning'; providerFields: ProviderFields }
  | { type: 'text'; text: string; providerFields?: ProviderFields | undefined }
  | { type: 'call'; call: ToolCall; providerFields?: ProviderFields | undefined }

/** What Gemini takes as the signature of a call that another model made, or whose own signature is no longer valid. */
export const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator'

/** The fields are stored as JSON text, so that the database neither reorders their keys nor cleans their characters. */
const StoredFields = z.string().transform((text, context): ProviderFields => {
  try {
    return JSON.parse(text)
  } catch {
    context.addIssue('This is not JSON')
    return z.NEVER
  }
})

const Layout = z.array(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('reasoning'), seal: StoredFields }),
    z.object({ type: z.literal('text'), length: z.int(), seal: StoredFields.optional() }),
    z.object({ type: z.literal('call'), seal: StoredFields.optional() }),
  ]),
)
type Layout = z.infer<typeof Layout>

/** The events that follow a response's text: its calls, and its replay if any piece has provider fields. */
export function* callsAndReplay(pieces: Piece[]): Generator<ModelEvent> {
  for (const piece of pieces) if (piece.type === 'call') yield { type: 'toolCall', call: piece.call }
  if (!pieces.some(({ providerFields }) => providerFields)) return
  const replay = pieces.map((piece) => ({
    type: piece.type,
    ...(piece.type === 'text' && { length: piece.text.length }),
    ...(piece.providerFields && { seal: JSON.stringify(piece.providerFields) }),
  }))
  yield { type: 'replay', replay }
}

/** Rebuilds the pieces. Undefined if the layout does not belong to this text and these calls. */
function arrange(layout: Layout, text: string, calls: ToolCall[]): Piece[] | undefined {
  const lastText = layout.findLastIndex(({ type }) => type === 'text')
  const unplacedCalls = [...calls]
  const pieces: Piece[] = []
  let rest = text
  for (const [index, slot] of layout.entries()) {
    if (slot.type === 'reasoning') pieces.push({ type: 'reasoning', providerFields: slot.seal })
    else if (slot.type === 'call') {
      const call = unplacedCalls.shift()
      if (!call) return undefined
      pieces.push({ type: 'call', call, providerFields: slot.seal })
    } else {
      // Storing may have removed characters from the text, so a length is only approximate.
      const splitsPair = (rest.codePointAt(slot.length - 1) ?? 0) > 0xffff
      const end = index === lastText ? rest.length : slot.length + Number(splitsPair)
      pieces.push({ type: 'text', text: rest.slice(0, end), providerFields: slot.seal })
      rest = rest.slice(end)
    }
  }
  return unplacedCalls.length === 0 && rest.trim() === '' ? pieces : undefined
}

/** Returns at least one piece. A text is blank only if it has provider fields, and reasoning is never last. */
export function piecesOf(text: string, calls: ToolCall[], replay: Replay | undefined): Piece[] {
  if (text.trim() === '' && calls.length === 0) return [{ type: 'text', text: '[No text.]' }]
  if (replay === undefined && calls.length === 0) return [{ type: 'text', text }]
  const layout = replay === undefined ? undefined : Layout.safeParse(replay).data
  const plain: Piece[] = [{ type: 'text', text }, ...calls.map((call): Piece => ({ type: 'call', call }))]
  const pieces = ((layout && arrange(layout, text, calls)) ?? plain).filter(
    (piece) => piece.type !== 'text' || piece.providerFields || piece.text.trim() !== '',
  )
  return pieces.slice(0, pieces.findLastIndex(({ type }) => type !== 'reasoning') + 1)
}
