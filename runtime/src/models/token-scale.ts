/**
 * Sizes are first estimated at three bytes to a token. A model's scale corrects that estimate with the counts that the
 * model has reported. It is a range, because a report also counts what the provider wraps a prompt in, so a small
 * prompt says little. A scale is never below 1: a server that cuts a prompt in silence reports too few tokens.
 */
import { BYTES_PER_TOKEN, type TokenScale } from '@turnkeep/contracts'
import type { HistoryEvent, TurnInfo } from '../host.ts'

/** For a model that has reported nothing. No tokenizer makes more than one token of a byte. */
const UNMEASURED: TokenScale = { low: 1, high: BYTES_PER_TOKEN }
/** A token for each byte, and for the JSON around it. */
const MAX_SCALE = 4
/** The most tokens that providers add to a prompt: a chat template, and their own instructions for tools. */
const WRAPPING_TOKENS = { withTools: 400, withoutTools: 100 }
const MARGIN = 1.25

const clamp = (value: number, { low, high }: TokenScale): number => Math.min(high, Math.max(low, value))

/** The scales that fit one report. `estimated` is the prompt's size at three bytes to a token. */
export function scaleOfReport(estimated: number, reported: number, hasTools: boolean): TokenScale {
  const wrapping = WRAPPING_TOKENS[hasTools ? 'withTools' : 'withoutTools']
  // No tokenizer counts so many. The provider has added text of its own, and how much is unknown.
  if (reported - wrapping > estimated * MAX_SCALE) return { low: 1, high: MAX_SCALE }
  const scaleOf = (tokens: number): number =>
    clamp(Math.ceil((tokens * 100) / Math.max(1, estimated)) / 100, { low: 1, high: MAX_SCALE })
  return { low: scaleOf(reported - wrapping), high: scaleOf(reported) }
}

/** Moves what was known no further than it takes to agree with a newer report. */
export function learnScale(known: TokenScale = UNMEASURED, report?: TokenScale): TokenScale {
  return report ? { low: clamp(known.low, report), high: clamp(known.high, report) } : known
}

/** The factor to estimate with. Once a model is known to count more than was estimated, it errs on the high side. */
export const likelyFactor = ({ low, high }: TokenScale): number =>
  low > 1 ? Math.min(high, low * MARGIN) : 1

/** The model's last report in this conversation. It has the last word, as the count also depends on the kind of text. */
export function lastReportOf(model: string, history: readonly HistoryEvent[]): TokenScale | undefined {
  const last = history.findLast(
    (event) => event.type === 'model.response' && event.data.model === model && event.data.tokenScale,
  )
  return last?.type === 'model.response' ? last.data.tokenScale : undefined
}

/** By how much a model counts more than the first estimate. A prompt has that much less room. */
export function windowFactorOf(
  { tokenScales }: TurnInfo,
  model: string,
  history: readonly HistoryEvent[] = [],
): number {
  return likelyFactor(learnScale(tokenScales[model], lastReportOf(model, history)))
}
