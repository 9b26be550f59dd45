/**
 * Takes memories and passages out of a history before a prompt is made from it. Their copies go, and so does what the
 * model, a tool or Turnkeep has quoted of them. A person's own message is never changed, and neither is the transcript.
 *
 * A prompt withholds what has been forgotten or replaced, and what the conversation's present agent may not read. A
 * `context.withheld` event records that list whenever it changes, so the inspector can rebuild each prompt exactly.
 */
import { setImmediate } from 'node:timers/promises'
import type { Copy, EventData, EventType, ToolCall } from '@turnkeep/contracts'
import type { HistoryEvent } from '../host.ts'
import { copiesIn, memoriesWrittenIn, replaceFound } from './copies.ts'
import { quoteFinder, replaceRanges } from './quotes.ts'

/** What a model reads in place of withheld text. */
export const WITHHELD = '[Forgotten or withheld.]'

/**
 * In a list of withheld ids, this stands for the summary. A summary is withheld whole, if it was written from copies
 * (see `Checkpoint.copiesThrough`) of which one is withheld.
 */
export const THE_SUMMARY = 'summary'

const WITHHELD_SUMMARY =
  '[The summary is withheld, because it may hold something that was forgotten or is not for you. Use history_search.]'

export interface Withholding {
  ids: readonly string[]
  /** Stands in place of each copy and each quote. */
  marker: string
  summaryMarker?: string
  /** Whether a recalled item leaves the marker too. Otherwise it leaves nothing. */
  marksRecalled?: boolean
  /**
   * From this position on, the model no longer had the items. The same words then come from elsewhere, and stay, except
   * in a text that was written earlier (see `mayBeDelayed`).
   */
  quotedBefore?: number | undefined
}

export interface WithheldHistory {
  /** An event that is unchanged is the same object as before. */
  history: readonly HistoryEvent[]
  /** For pins that are not in the history yet. */
  withoutQuotes: <T extends string | null>(pins: Record<string, T>) => Record<string, T | string>
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g

type Mask = (text: string) => string

/** Only the strings are rewritten, because parsing the whole would round long numbers. */
const maskArguments = (json: string, mask: Mask): string =>
  json.replace(JSON_STRING, (literal) => {
    const text: string = JSON.parse(literal)
    const masked = mask(text)
    return masked === text ? literal : JSON.stringify(masked)
  })

function maskPins<T extends string | null>(pins: Record<string, T>, mask: Mask): Record<string, T | string> {
  return Object.fromEntries(
    Object.entries(pins).map(([key, value]) => [key, value === null ? value : mask(value)]),
  )
}

/**
 * Whether a model may have written the event's text long before the event: a follow-up's note, a background child's
 * result, or the arguments of a call that has been resolved. `source` is that of a message.
 */
export function mayBeDelayed(type: EventType, source: string | null | undefined): boolean {
  return type === 'message.user' ? !!source && !source.startsWith('webhook:') : type === 'tool.resolved'
}

/** What `dataWithout` needs to know of one withholding. */
interface Rules extends Withholding {
  isWithheld(id: string): boolean
  written: Map<ToolCall, Copy>
  maskQuotes: Mask
  /** Like `maskQuotes`, but leaves what also quotes a copy that the model was given before `position`. */
  maskQuotesAt(position: number): Mask
}

function contextWithout(context: EventData<'context.added'>, rules: Rules, mask: Mask): typeof context {
  const without = <T extends { id: string; text: string }>(items: T[] | undefined): T[] | undefined =>
    items?.flatMap((item) => {
      if (!rules.isWithheld(item.id)) return [item]
      return rules.marksRecalled ? [{ ...item, text: rules.marker }] : []
    })
  const { memories, passages, pins, work } = context
  return {
    ...context,
    memories: without(memories),
    passages: without(passages),
    pins: pins && maskPins(pins, rules.maskQuotes),
    work: work && mask(work),
  }
}

function dataWithout({ type, data, position }: HistoryEvent, rules: Rules): HistoryEvent['data'] {
  const {
    isWithheld,
    marker,
    summaryMarker = marker,
    maskQuotes,
    quotedBefore = Number.POSITIVE_INFINITY,
  } = rules
  const mayQuote = position < quotedBefore
  const isDelayed = mayBeDelayed(type, type === 'message.user' ? data.source : undefined)
  const mask: Mask = mayQuote ? maskQuotes : isDelayed ? rules.maskQuotesAt(position) : (text) => text
  switch (type) {
    case 'context.added':
      return contextWithout(data, rules, mask)
    case 'message.user':
      return data.source === undefined ? data : { ...data, text: mask(data.text) }
    case 'model.response': {
      const toolCalls = data.toolCalls.map((call) => {
        const memory = rules.written.get(call)
        if (!memory) return { ...call, arguments: maskArguments(call.arguments, mask) }
        if (!isWithheld(memory.id)) return call
        return { ...call, arguments: JSON.stringify({ ...JSON.parse(call.arguments), text: marker }) }
      })
      return { ...data, text: mask(data.text), toolCalls }
    }
    case 'tool.result':
      // Its excerpts may come from the same copies as the summary.
      if (data.tool === 'history_search' && mayQuote && isWithheld(THE_SUMMARY))
        return { ...data, text: marker }
      return { ...data, text: mask(replaceFound(data, (id, line) => (isWithheld(id) ? marker : line))) }
    case 'tool.resolved':
      return { ...data, text: mask(data.text) }
    case 'state.checkpoint':
      return {
        ...data,
        summary: isWithheld(THE_SUMMARY) ? summaryMarker : maskQuotes(data.summary),
        pins: maskPins(data.pins, maskQuotes),
        request: data.request && mask(data.request),
      }
    default:
      return data
  }
}

/** Each step projects the same events again, so the latest result for each is kept. */
const results = new WeakMap<HistoryEvent, { key: string; event: HistoryEvent }>()

/** A history can have megabytes, so the search for quotes lets other work run after each stretch of this length. */
const MAX_STRETCH_MS = 20

export async function withhold(
  history: readonly HistoryEvent[],
  withholding: Withholding,
): Promise<WithheldHistory> {
  if (withholding.ids.length === 0) return { history, withoutQuotes: (pins) => pins }
  const ids = new Set(withholding.ids)
  const { marker, quotedBefore = (history.at(-1)?.position ?? 0) + 1 } = withholding
  const withheld = copiesIn(history).filter(({ id }) => ids.has(id))
  const keptBefore = (end: number): Copy[] =>
    copiesIn(history.filter(({ position }) => position < end)).filter(({ id }) => !ids.has(id))
  const findQuotes = quoteFinder(withheld, keptBefore(quotedBefore))
  const rules: Rules = {
    ...withholding,
    isWithheld: (id) => ids.has(id),
    written: memoriesWrittenIn(history),
    maskQuotes: (text) => replaceRanges(text, findQuotes(text), marker),
    maskQuotesAt: (position) => (text) =>
      findQuotes(text).length === 0
        ? text
        : replaceRanges(text, quoteFinder(withheld, keptBefore(position))(text), marker),
  }
  const key = JSON.stringify([withholding, quotedBefore, history[0]?.seq])

  function eventWithout(event: HistoryEvent): HistoryEvent {
    const known = results.get(event)
    if (known?.key === key) return known.event
    const data = dataWithout(event, rules)
    const isSame = data === event.data || JSON.stringify(data) === JSON.stringify(event.data)
    // `dataWithout` keeps the shape of each type's data, which the union does not express.
    const result = isSame ? event : ({ ...event, data } as HistoryEvent)
    results.set(event, { key, event: result })
    return result
  }

  const events: HistoryEvent[] = []
  let stretchEnd = performance.now() + MAX_STRETCH_MS
  for (const event of history) {
    events.push(eventWithout(event))
    if (performance.now() < stretchEnd) continue
    await setImmediate()
    stretchEnd = performance.now() + MAX_STRETCH_MS
  }
  return { history: events, withoutQuotes: (pins) => maskPins(pins, rules.maskQuotes) }
}

/** The ids that the history's latest prompt withheld, and since when. */
export function recordedWithholding(history: readonly HistoryEvent[]): { ids: string[]; position?: number } {
  const event = history.findLast((each) => each.type === 'context.withheld')
  return event ? { ids: event.data.ids, position: event.position } : { ids: [] }
}

/** Whether the next model call needs a new `context.withheld` event. `ids` must be sorted. */
export function hasWithholdingChanged(history: readonly HistoryEvent[], ids: readonly string[]): boolean {
  return recordedWithholding(history).ids.join() !== ids.join()
}

/** The history as a prompt has it. `ids` must be sorted. */
export function withholdFromPrompt(
  history: readonly HistoryEvent[],
  ids: readonly string[],
): Promise<WithheldHistory> {
  const quotedBefore = hasWithholdingChanged(history, ids) ? undefined : recordedWithholding(history).position
  return withhold(history, { ids, marker: WITHHELD, summaryMarker: WITHHELD_SUMMARY, quotedBefore })
}

/** The history as a summariser reads it, with no copy at all. What got into a summary could not be withheld later. */
export function withholdFromSummariser(history: readonly HistoryEvent[]): Promise<WithheldHistory> {
  const ids = copiesIn(history).map(({ id }) => id)
  return withhold(history, { ids, marker: '[A memory or passage, left out.]' })
}
