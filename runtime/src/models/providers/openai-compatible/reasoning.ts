/**
 * Collects a response's reasoning, and sends it back in the form that it came in. A server can be expected to take that
 * form, whichever server it is.
 */
import { z } from 'zod'
import { type PartCounter, partsOf } from '../../limits.ts'
import type { ProviderFields } from '../../replay.ts'

const text = z.string().nullish()

/** One of OpenRouter's `reasoning_details`. It must go back with all its fields. */
const Detail = z.looseObject({ type: text, id: text, text, summary: text, signature: text })
export type Detail = z.infer<typeof Detail>

/** The fields of a chunk's delta that hold reasoning. vLLM has used both of the first two names. */
export const ReasoningDelta = z.object({
  reasoning: text,
  reasoning_content: text,
  reasoning_details: partsOf(Detail).nullish(),
  /** Gemini's signature of a reply without calls. */
  extra_content: z.unknown().optional(),
})

/** What a replay stores. The first four are sent back as they are. */
const KeptReasoning = z.object({
  reasoning: z.string().optional(),
  reasoning_content: z.string().optional(),
  reasoning_details: z.array(Detail).optional(),
  extra_content: z.unknown().optional(),
  /** The text of Mistral's `thinking` parts of the content. */
  thinking: z.string().optional(),
  /** Reasoning that came in the text, with its tags. */
  tagged: z.string().optional(),
  /** The ids of the response's calls as they came. Details name their calls by them. */
  callIds: z.array(z.string()).optional(),
})
export type KeptReasoning = z.infer<typeof KeptReasoning>

export const readKeptReasoning = (fields: ProviderFields | undefined): KeptReasoning =>
  (fields && KeptReasoning.safeParse(fields).data) ?? {}

/** One detail comes in fragments: pieces of its text, and at last its signature. Encrypted details come whole. */
function continues(last: Detail, fragment: Detail): boolean {
  const isSame = last.type === fragment.type && last.index === fragment.index
  const hasOtherId = last.id && fragment.id && last.id !== fragment.id
  const followsSignature = last.signature && (fragment.text || fragment.signature)
  return isSame && !hasOtherId && !followsSignature && !('data' in fragment)
}

interface Occasion {
  callIds: string[]
  /** Whether the prompt holds a tool call. */
  followsCall: boolean
  tagged: string
}

export class ReasoningCollector {
  readonly #counter: PartCounter
  readonly #details: Detail[] = []
  readonly #texts: Pick<KeptReasoning, 'reasoning' | 'reasoning_content' | 'thinking'> = {}
  #extraContent: unknown

  constructor(counter: PartCounter) {
    this.#counter = counter
  }

  /** Returns the length of the new reasoning, or undefined if the delta has none. */
  add(delta: z.infer<typeof ReasoningDelta>, thinking: string): number | undefined {
    const field = delta.reasoning_content ? 'reasoning_content' : 'reasoning'
    const plain = delta[field] ?? ''
    if (plain) this.#texts[field] = (this.#texts[field] ?? '') + plain
    if (thinking) this.#texts.thinking = (this.#texts.thinking ?? '') + thinking
    this.#extraContent = delta.extra_content ?? this.#extraContent
    const details = delta.reasoning_details ?? []
    let inDetails = 0
    for (const fragment of details) inDetails += this.#addDetail(fragment)
    // OpenRouter sends the same text both ways.
    return plain || thinking || details.length > 0
      ? Math.max(plain.length, inDetails) + thinking.length
      : undefined
  }

  #addDetail(fragment: Detail): number {
    const last = this.#details.at(-1)
    if (last && continues(last, fragment)) {
      for (const field of ['text', 'summary', 'signature'] as const) {
        if (fragment[field]) last[field] = (last[field] ?? '') + fragment[field]
      }
      if (fragment.id) last.id = fragment.id
      if (typeof fragment.format === 'string') last.format = fragment.format
    } else {
      this.#counter.addPart(fragment)
      this.#details.push(fragment)
    }
    return (fragment.text?.length ?? 0) + (fragment.summary?.length ?? 0)
  }

  /**
   * What later requests need, if anything. Signed reasoning is always needed, and Mistral's. Plain reasoning is needed
   * with the calls that it led to, and DeepSeek wants its own with every reply after a call. The rest would only fill
   * the window.
   */
  kept({ callIds, followsCall, tagged }: Occasion): KeptReasoning | undefined {
    const { reasoning, reasoning_content, thinking } = this.#texts
    const hasCalls = callIds.length > 0
    const hasDetails = this.#details.length > 0
    const kept: KeptReasoning = {
      ...(hasDetails && { reasoning_details: this.#details, callIds }),
      ...(reasoning && hasCalls && !hasDetails && { reasoning }),
      ...(reasoning_content && (hasCalls || followsCall) && { reasoning_content }),
      ...(thinking && { thinking }),
      ...(tagged && hasCalls && { tagged }),
      ...(this.#extraContent !== undefined && { extra_content: this.#extraContent }),
    }
    return Object.keys(kept).length > 0 ? kept : undefined
  }
}
