/** What changes from turn to turn goes with the turn's own input, and only if the prompt does not hold it yet. */
import type { Evidence, Pins, TurnContext } from '@turnkeep/contracts'
import type { Recalled } from '../host.ts'
import type { Projection } from './blocks.ts'
import { type Shares, tokensIn } from './tokens.ts'

const TOKENS_PER_ITEM = 20

/** `Intl` is slow, and loads its tables when it is made. */
const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday']
const toMinute = (now: Date): string =>
  `${WEEKDAYS[now.getUTCDay()]} ${now.toISOString().slice(0, 16).replace('T', ' ')} UTC`

/** The best that fit. */
function within<T extends { text: string }>(budget: number, items: readonly T[]): T[] {
  let room = budget
  return items.filter(({ text }) => {
    const tokens = tokensIn(text) + TOKENS_PER_ITEM
    if (tokens > room) return false
    room -= tokens
    return true
  })
}

function changedPins(told: Map<string, string | null>, pins: Pins): [string, string | null][] {
  const now = new Map(Object.entries(pins))
  // In the order that the database will give them back in: shorter keys first.
  const keys = [...new Set([...told.keys(), ...now.keys()])].sort(
    (a, b) => Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b)),
  )
  return keys.flatMap((key): [string, string | null][] =>
    (told.get(key) ?? null) === (now.get(key) ?? null) ? [] : [[key, now.get(key) ?? null]],
  )
}

function workText(items: readonly string[], budget: number): string {
  const shown = within(
    budget,
    items.map((text) => ({ text })),
  ).map(({ text }) => text)
  return [...shown, ...(shown.length < items.length ? ['More work is open than fits here.'] : [])].join('\n')
}

export interface NewContext {
  /** Undefined when nothing is new. */
  context: TurnContext | undefined
  /** The passages that bear on the input, whether they are new or in the prompt already. */
  evidence: Evidence[]
}

export function newContext(
  { checkpoint, blocks }: Projection,
  facts: Recalled & { now: Date; pins: Pins },
  shares: Shares,
): NewContext {
  const told = blocks.flatMap(({ context }) => context ?? [])
  const shown = new Set(
    told.flatMap(({ memories = [], passages = [] }) => [...memories, ...passages].map(({ id }) => id)),
  )
  const unseen = <T extends { id: string }>(items: T[]): T[] => items.filter(({ id }) => !shown.has(id))

  const time = toMinute(facts.now)
  const toldPins = new Map([checkpoint, ...told].flatMap((each) => Object.entries(each?.pins ?? {})))
  const pins = changedPins(toldPins, facts.pins)
  const toldWork = told.findLast((each) => each.work !== undefined)?.work ?? ''
  const work = facts.work ? workText(facts.work, shares.work) : toldWork
  const memories = unseen(within(shares.memories, facts.memories))
  const evidence = within(shares.passages, facts.passages)
  const passages = unseen(evidence)
  const context: TurnContext = {
    ...(told.findLast((each) => each.time)?.time !== time && { time }),
    ...(pins.length > 0 && { pins: Object.fromEntries(pins) }),
    ...(work !== toldWork && { work }),
    ...(memories.length > 0 && { memories }),
    ...(passages.length > 0 && { passages }),
  }
  return { context: Object.keys(context).length > 0 ? context : undefined, evidence }
}
