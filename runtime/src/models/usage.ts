/** Decides what a model call is booked at: the provider's own counts, or else an estimate. */
import { BYTES_PER_TOKEN, type Usage } from '@turnkeep/contracts'
import type { CallUse } from '../host.ts'
import { outputSizeOf, type UsageMeter } from './request.ts'

/** A negative count would refund a budget, and a metrics counter cannot take one. Some servers report only zeros. */
const isPlausible = ({ inputTokens, outputTokens }: Usage): boolean =>
  inputTokens + outputTokens > 0 && Math.min(inputTokens, outputTokens) >= 0

/**
 * A call that was cut off, or whose provider reports nothing, is booked at its input and what it streamed. Counts that
 * came before the cut are used as far as they go. `inputTokens` is the estimate, or 0 if the request was turned away.
 */
export function useOf(meter: UsageMeter, inputTokens: number, factor: number): CallUse {
  const reported = meter.usage && isPlausible(meter.usage) ? meter.usage : undefined
  if (reported && meter.finished) return { usage: reported, source: 'reported' }
  const streamed = Math.ceil((outputSizeOf(meter) / BYTES_PER_TOKEN) * factor)
  const outputTokens = Math.max(streamed, reported?.outputTokens ?? 0)
  return { usage: { inputTokens, ...reported, outputTokens }, source: 'estimated' }
}
