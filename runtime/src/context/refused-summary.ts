/**
 * A provider that refuses something in the history refuses the summariser as well, so the conversation could never be
 * compacted again. What it refuses is found by halving, and only that is left out.
 */
import { Effect } from 'effect'
import type { TurnHost } from '../host.ts'
import type { CallFailure, ModelServices } from '../models/call.ts'
import type { ModelDescription } from '../models/description.ts'
import { isRejection, mayBeSetOffByText } from '../models/model-error.ts'
import { type Summary, summarise } from './summary.ts'

/** After this many, a refused part is left out whole. */
const MAX_HALVINGS = 16
const HARMLESS_ENTRY = 'User: Good morning.'
const REFUSED_NOTE =
  '[Some messages are not in this summary, because the model’s provider refused to read them.]'

type Summarising = Effect.fn.Return<Summary, CallFailure, ModelServices>

const isRefusal = (failure: CallFailure): boolean =>
  failure._tag === 'ModelError' && (isRejection(failure) || mayBeSetOffByText(failure))

function halvesOf(entries: readonly string[]): (readonly string[])[] {
  const middle = Math.ceil(entries.length / 2)
  return [entries.slice(0, middle), entries.slice(middle)]
}

/** Tells the sender, and through the summary the model, that something is missing from it. */
export function withGapNoted(host: TurnHost, summary: Summary): Effect.Effect<Summary> {
  const text =
    'The model’s provider refused part of this conversation, so the agent no longer remembers that part.'
  const noted = { ...summary, text: `${summary.text}\n${REFUSED_NOTE}`.trim() }
  return Effect.as(host.notify({ code: 'history_refused', text }), noted)
}

export const holdsOnlyGapNote = (summary: string): boolean => summary === REFUSED_NOTE

const summariseInParts = Effect.fnUntraced(function* (
  host: TurnHost,
  model: ModelDescription,
  parts: (readonly string[])[],
): Summarising {
  let summary: Summary = { text: '', facts: [] }
  let [halvings, hasGap] = [0, false]
  for (let part = parts.shift(); part; part = parts.shift()) {
    const result = yield* Effect.result(summarise(host, model, summary.text, part))
    if (result._tag === 'Success')
      summary = { text: result.success.text, facts: [...summary.facts, ...result.success.facts] }
    else if (!isRefusal(result.failure)) return yield* result.failure
    else if (part.length > 1 && halvings++ < MAX_HALVINGS) parts.unshift(...halvesOf(part))
    else hasGap = true
  }
  return hasGap ? yield* withGapNoted(host, summary) : summary
})

/** Nothing is left out unless a harmless text passes, since the refusal may have another cause than the history. */
export const summariseWhatPasses = Effect.fnUntraced(function* (
  host: TurnHost,
  model: ModelDescription,
  earlier: string,
  entries: readonly string[],
): Summarising {
  const whole = yield* Effect.result(summarise(host, model, earlier, entries))
  if (whole._tag === 'Success') return whole.success
  if (!isRefusal(whole.failure)) return yield* whole.failure
  yield* summarise(host, model, '', [HARMLESS_ENTRY])
  const before = earlier === '' ? [] : [[`Summary of what came before: ${earlier}`]]
  return yield* summariseInParts(host, model, [...before, ...halvesOf(entries)])
})
