/** Writes an earlier response as a message of a request, with its reasoning. */
import type OpenAI from 'openai'
import { type Piece, PLACEHOLDER_SIGNATURE } from '../../replay.ts'
import type { Quirks } from './quirks.ts'
import { type Detail, type KeptReasoning, readKeptReasoning } from './reasoning.ts'

type Call = OpenAI.ChatCompletionMessageFunctionToolCall & { extra_content?: unknown }

interface ThinkingPart {
  type: 'thinking'
  thinking: OpenAI.ChatCompletionContentPartText[]
}

export interface AssistantMessage extends Omit<KeptReasoning, 'thinking' | 'tagged' | 'callIds'> {
  role: 'assistant'
  content: string | (ThinkingPart | OpenAI.ChatCompletionContentPartText)[] | null
  tool_calls?: Call[]
}

function contentOf(text: string, { thinking, tagged = '' }: KeptReasoning): AssistantMessage['content'] {
  if (!thinking) return tagged + text
  const part: ThinkingPart = { type: 'thinking', thinking: [{ type: 'text', text: thinking }] }
  return text ? [part, { type: 'text', text }] : [part]
}

/** A call's id may have been rewritten for the request, and the detail that signs the call must follow. */
function withCurrentIds(details: Detail[], earlierIds: string[], calls: Call[]): Detail[] {
  return details.map((detail) => {
    const call = detail.id ? calls[earlierIds.indexOf(detail.id)] : undefined
    return call ? { ...detail, id: call.id } : detail
  })
}

/** Gemini checks only the first call of a response. */
function addPlaceholderSignature(message: AssistantMessage, quirks: Quirks): void {
  const [call] = message.tool_calls ?? []
  const details = message.reasoning_details ?? []
  if (!call || call.extra_content || details.some(({ data, signature }) => data || signature)) return
  if (quirks.has('signatureOnCall'))
    call.extra_content = { google: { thought_signature: PLACEHOLDER_SIGNATURE } }
  if (quirks.has('signatureInDetails')) {
    const placeholder = {
      type: 'reasoning.encrypted',
      format: 'google-gemini-v1',
      data: PLACEHOLDER_SIGNATURE,
    }
    message.reasoning_details = [...details, { ...placeholder, id: call.id, index: 0 }]
  }
}

export function fromAssistant(pieces: Piece[], quirks: Quirks): AssistantMessage {
  const sendsReasoning = !quirks.has('noReasoningSentBack')
  let text = ''
  let kept: KeptReasoning = {}
  const calls: Call[] = []
  for (const piece of pieces) {
    const fields = sendsReasoning ? piece.providerFields : undefined
    if (piece.type === 'text') text += piece.text
    else if (piece.type === 'reasoning') kept = readKeptReasoning(fields)
    else {
      const { id, name, arguments: input } = piece.call
      calls.push({ id, type: 'function', function: { name, arguments: input }, ...fields })
    }
  }
  const { thinking: _, tagged: __, callIds = [], ...asTheyCame } = kept
  const message: AssistantMessage = { ...asTheyCame, role: 'assistant', content: contentOf(text, kept) }
  if (calls.length === 0) return message
  message.tool_calls = calls
  if (quirks.has('callsWithoutText')) message.content = null
  if (kept.reasoning_details)
    message.reasoning_details = withCurrentIds(kept.reasoning_details, callIds, calls)
  addPlaceholderSignature(message, quirks)
  return message
}
