/**
 * Chooses the context that goes with a turn's input: the time, pins, open work, memories and passages. Only what the
 * prompt does not contain yet is added, so the earlier part of the prompt stays the same.
 */
import { describeTime, type Evidence, type Pins, type TurnContext } from '@turnkeep/contracts'
import type { Recalled } from '../host.ts'
import type { Projection } from './blocks.ts'
import { type ContextShares, tokensIn } from './tokens.ts'

const TOKENS_PER_ITEM = 20

/** The items that fit in `budget` tokens. The best come first in `items`, and so are preferred. */
function takeWithin<T extends { text: string }>(budget: number, items: readonly T[]): T[] {
  let room = budget
  return items.filter(({ text }) => {
    const tokens = tokensIn(text) + TOKENS_PER_ITEM
    if (tokens > room) return false
    room -= tokens
    return true
  })
}

function changedPins(inPrompt: Map<string, string | null>, pins: Pins): [string, string | null][] {
  const now = new Map(Object.entries(pins))
  // In the order that the database will give them back in: shorter keys first.
  const keys = [...new Set([...inPrompt.keys(), ...now.keys()])].sort(
    (a, b) => Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b)),
  )
  return keys.flatMap((key): [string, string | null][] =>
    (inPrompt.get(key) ?? null) === (now.get(key) ?? null) ? [] : [[key, now.get(key) ?? null]],
  )
}

function workText(items: readonly string[], budget: number): string {
  const shown = takeWithin(
    budget,
    items.map((text) => ({ text })),
  ).map(({ text }) => text)
  return [...shown, ...(shown.length < items.length ? ['More work is open than fits here.'] : [])].join('\n')
}

export interface NewContext {
  /** Undefined when nothing is new. */
  context: TurnContext | undefined
  /** The passages that match the input, whether they are new or in the prompt already. */
  evidence: Evidence[]
}

export function newContext(
  { checkpoint, blocks }: Projection,
  current: Recalled & { now: Date; timezone?: string | undefined; pins: Pins },
  shares: ContextShares,
): NewContext {
  const inPrompt = blocks.map(({ context }) => context).filter((context) => context !== undefined)
  const shown = new Set<string>()
  for (const { memories = [], passages = [] } of inPrompt)
    for (const { id } of [...memories, ...passages]) shown.add(id)
  const unseen = <T extends { id: string }>(items: T[]): T[] => items.filter(({ id }) => !shown.has(id))

  const time = describeTime(current.now, current.timezone)
  const pinsInPrompt = new Map([checkpoint, ...inPrompt].flatMap((each) => Object.entries(each?.pins ?? {})))
  const pins = changedPins(pinsInPrompt, current.pins)
  const workInPrompt = inPrompt.findLast((each) => each.work !== undefined)?.work ?? ''
  const work = current.work ? workText(current.work, shares.work) : workInPrompt
  const memories = unseen(takeWithin(shares.memories, current.memories))
  const evidence = takeWithin(shares.passages, current.passages)
  const passages = unseen(evidence)
  const context: TurnContext = {
    ...(inPrompt.findLast((each) => each.time)?.time !== time && { time }),
    ...(pins.length > 0 && { pins: Object.fromEntries(pins) }),
    ...(work !== workInPrompt && { work }),
    ...(memories.length > 0 && { memories }),
    ...(passages.length > 0 && { passages }),
  }
  return { context: Object.keys(context).length > 0 ? context : undefined, evidence }
}

/** Whether a context was chosen for a larger window than the one with these shares. */
export function isOverShares(context: TurnContext | undefined, shares: ContextShares): boolean {
  const { memories = [], passages = [] } = context ?? {}
  return (
    takeWithin(shares.memories, memories).length < memories.length ||
    takeWithin(shares.passages, passages).length < passages.length
  )
}
