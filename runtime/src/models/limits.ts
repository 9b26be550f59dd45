/**
 * What a provider may send in one response. No model's own limit comes near these. They keep a server that is broken,
 * or is no model at all, from taking a node's memory or its main thread.
 */
import { setImmediate } from 'node:timers/promises'
import { z } from 'zod'
import { ModelError } from './model-error.ts'

const MIB = 1024 * 1024

/** Text, reasoning and arguments. */
export const MAX_OUTPUT_BYTES = 4_000_000
export const MAX_EVENTS = 200_000
/** One event, with any comments before it. OpenAI's last event repeats the whole response. */
export const MAX_EVENT_BYTES: number = 8 * MIB
export const MAX_STREAM_BYTES: number = 256 * MIB
/** Of one event's JSON, as `hasMoreValuesThan` counts them. */
export const MAX_JSON_VALUES = 100_000
/** Tool calls, content blocks and signed pieces of reasoning. */
export const MAX_PARTS = 1000
/** Characters in those parts, signatures and ids included. */
const MAX_PART_CHARS = 8_000_000
/** The rest of an error's body is not read. */
export const MAX_ERROR_BYTES: number = 32 * 1024

/** `what` completes "The response passed the limit of". */
export function overrun(limit: number, what: string): ModelError {
  const diagnosis = `The response passed the limit of ${limit.toLocaleString('en')} ${what}.`
  return new ModelError({ code: 'model_overrun', diagnosis, retryable: false })
}

/** Counts what a reader keeps until its stream ends. Each method throws past a limit. */
export class PartCounter {
  #parts = 0
  #chars = 0

  addPart(part: object): void {
    if (++this.#parts > MAX_PARTS) throw overrun(MAX_PARTS, 'tool calls and other parts')
    this.addChars(JSON.stringify(part).length)
  }

  addChars(chars: number): void {
    this.#chars += chars
    if (this.#chars > MAX_PART_CHARS) throw overrun(MAX_PART_CHARS, 'characters in its parts')
  }
}

/** A list of parts in an event. Its length is checked first, because zod would describe each of its bad items. */
export function partsOf<Part extends z.ZodType>(part: Part): z.ZodType<z.output<Part>[]> {
  return z.preprocess((list) => {
    if (Array.isArray(list) && list.length > MAX_PARTS) throw overrun(MAX_PARTS, 'tool calls and other parts')
    return list
  }, z.array(part))
}

const MAX_BUSY_MS = 10

let loopTurn = 0
let isCountingTurn = false

/** A number that has changed by the next call if the event loop has run in between. */
function currentLoopTurn(): number {
  if (isCountingTurn) return loopTurn
  isCountingTurn = true
  void setImmediate().then(() => {
    loopTurn++
    isCountingTurn = false
  })
  return loopTurn
}

/**
 * Awaiting events that have already arrived never lets timers or sockets run. A loop over them awaits what this
 * function gives, which is a real pause once the loop has been busy for a while. A loop that has had to wait for its
 * next event has let others run already, and does not pause.
 */
export function createPacer(): () => Promise<void> | undefined {
  let busyInTurn: number | undefined
  let busySince = 0
  return () => {
    const turn = currentLoopTurn()
    if (turn === busyInTurn) return performance.now() - busySince > MAX_BUSY_MS ? setImmediate() : undefined
    busyInTurn = turn
    busySince = performance.now()
    return undefined
  }
}
