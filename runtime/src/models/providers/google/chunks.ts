/** Reads the Gemini API's stream into model events. */
import type { FinishReason, ModelEvent, Usage } from '@turnkeep/contracts'
import { z } from 'zod'
import { distinctIds } from '../../call-ids.ts'
import { PartCounter, partsOf } from '../../limits.ts'
import { ModelError } from '../../model-error.ts'
import { callsAndReplay, type Piece } from '../../replay.ts'

const text = z.string().nullish()
const count = z.int().default(0)

const Part = z.object({
  text,
  thought: z.boolean().nullish(),
  thoughtSignature: text,
  functionCall: z
    .object({
      id: text,
      name: text,
      args: z
        .unknown()
        .optional()
        .transform((args) => JSON.stringify(args ?? {})),
    })
    .nullish(),
})
type Part = z.infer<typeof Part>

const TokenCounts = z
  .object({
    promptTokenCount: z.int(),
    cachedContentTokenCount: count,
    candidatesTokenCount: count,
    thoughtsTokenCount: count,
  })
  .transform(
    (counts): Usage => ({
      inputTokens: counts.promptTokenCount,
      outputTokens: counts.candidatesTokenCount + counts.thoughtsTokenCount,
      ...(counts.cachedContentTokenCount > 0 && { cacheReadTokens: counts.cachedContentTokenCount }),
    }),
  )

const Candidate = z.object({
  content: z.object({ parts: partsOf(Part).nullish() }).nullish(),
  finishReason: text,
})

const Chunk = z.object({
  candidates: z.tuple([Candidate.optional()], z.unknown()).nullish(),
  promptFeedback: z.object({ blockReason: text }).nullish(),
  usageMetadata: TokenCounts.nullish().catch(null),
})

const REFUSED = /SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII/
const UNUSABLE_CALL = /^(MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS)$/

function finishOf(reason: string): FinishReason | undefined {
  if (UNUSABLE_CALL.test(reason)) {
    const diagnosis = `The model wrote a call that Gemini could not use (${reason}).`
    throw new ModelError({ code: 'model_empty', diagnosis, retryable: true })
  }
  if (reason === 'MAX_TOKENS' || reason === 'CONTINUATION') return 'length'
  if (REFUSED.test(reason)) return 'refused'
  return reason === 'OTHER' || reason === 'FINISH_REASON_UNSPECIFIED' ? undefined : 'stop'
}

/** A signature must be sent back on the part that it came with, so only unsigned text parts are joined. */
function toPieces(parts: Part[]): Piece[] {
  const idFor = distinctIds()
  const pieces: Piece[] = []
  for (const { text, thought, thoughtSignature, functionCall } of parts) {
    const providerFields = thoughtSignature ? { thoughtSignature } : undefined
    const last = pieces.at(-1)
    if (functionCall) {
      const { id, name, args } = functionCall
      const call = { id: idFor(id), name: name ?? '', arguments: args }
      pieces.push({ type: 'call', call, providerFields })
    } else if (thought) {
      if (providerFields)
        pieces.push({ type: 'reasoning', providerFields: { text: text ?? '', ...providerFields } })
    } else if (last?.type === 'text' && !last.providerFields && !providerFields) last.text += text ?? ''
    else pieces.push({ type: 'text', text: text ?? '', providerFields })
  }
  return pieces
}

export async function* readChunks(chunks: AsyncIterable<unknown>): AsyncGenerator<ModelEvent> {
  const parts: Part[] = []
  const kept = new PartCounter()
  let finish: FinishReason | undefined
  for await (const raw of chunks) {
    const { candidates, promptFeedback, usageMetadata } = Chunk.parse(raw)
    const { content, finishReason } = candidates?.[0] ?? {}
    for (const part of content?.parts ?? []) {
      if (part.functionCall || part.thoughtSignature) kept.addPart(part)
      parts.push(part)
      if (part.text && !part.thought) yield { type: 'text', text: part.text }
      else
        yield { type: 'progress', length: (part.text?.length ?? 0) + (part.functionCall?.args.length ?? 0) }
    }
    if (usageMetadata) yield { type: 'usage', usage: usageMetadata }
    if (promptFeedback?.blockReason) finish = 'refused'
    if (finishReason) finish = finishOf(finishReason)
  }
  if (!finish) return
  yield* callsAndReplay(toPieces(parts))
  yield { type: 'finish', reason: finish }
}
