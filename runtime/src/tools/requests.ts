/** Parses a response's tool calls before they are committed, so that no sensitive argument reaches the transcript. */
import { findJsonExcess, type ToolCall, type ToolInput, type TranscriptEvent } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import type { CallRequest, ModelStep } from '../host.ts'
import { maskInput } from './redaction.ts'
import { countRepeats } from './repeats.ts'
import type { ToolSet } from './toolbox.ts'

const MAX_CALLS = 64
/** A step's arguments are parsed, masked, hashed and stored on the main thread. */
const MAX_VALUES = 25_000
/** For all the calls of a step. It is twice what any model writes in one response. */
const MAX_CHARS = 1_000_000
/** The calls of a step whose arguments are longer than this share the limit on values equally. */
const MAX_UNSHARED_CHARS = 100_000

/** Whether parsing this valid JSON would round one of its numbers. A rounded id would name something else. */
function losesNumber(json: string): boolean {
  const numbers =
    json
      .replace(/\\./g, '')
      .replace(/"[^"]*"/g, '')
      .match(/\d[\d.eE+-]*/g) ?? []
  return numbers.some((number) =>
    /^\d+$/.test(number) ? String(Number(number)) !== number : !Number.isFinite(Number(number)),
  )
}

export function parseArguments(text: string, maxValues = MAX_VALUES): ToolInput | string {
  const excess = findJsonExcess(text, maxValues)
  if (excess) return `The JSON of the arguments ${excess}.`
  try {
    const parsed: unknown = text.trim() === '' ? {} : JSON.parse(text)
    if (!Predicate.isObject(parsed)) return 'The arguments must be a JSON object.'
    if (losesNumber(text)) return 'A number is so large that it would be rounded. Write it as a string.'
    // What JSON.parse gives is JSON.
    return parsed as ToolInput
  } catch {
    return 'The arguments are not valid JSON. They may have been cut off.'
  }
}

export type Requests =
  | { runaway: string }
  /** In `response`, every call's arguments are a JSON object with its sensitive fields masked. */
  | { response: ModelStep; calls: CallRequest[] }

export function readRequests(
  response: ModelStep,
  toolSet: ToolSet,
  turnEvents: readonly TranscriptEvent[],
  maxRepeats: number,
): Requests {
  if (response.toolCalls.length > MAX_CALLS)
    return { runaway: `asked for more than ${MAX_CALLS} calls at once` }
  const chars = response.toolCalls.reduce((sum, call) => sum + call.arguments.length, 0)
  const maxValues = Math.floor(MAX_VALUES / (chars > MAX_UNSHARED_CHARS ? response.toolCalls.length : 1))
  const read = response.toolCalls.map((call): [ToolCall, CallRequest] => {
    const parsed =
      response.finish === 'length'
        ? 'The response was cut off at its length limit.'
        : chars > MAX_CHARS
          ? `The arguments of this response’s calls have more than ${MAX_CHARS} characters.`
          : parseArguments(call.arguments, maxValues)
    const tool = call.name.slice(0, 128)
    if (typeof parsed === 'string') {
      const refusal = `Error: ${parsed} The tool did not run.`
      return [
        { ...call, name: tool, arguments: '{}' },
        { tool, arguments: {}, shown: {}, refusal },
      ]
    }
    const shown = maskInput(parsed, toolSet.sensitiveOf(tool))
    return [
      { ...call, name: tool, arguments: JSON.stringify(shown) },
      { tool, arguments: parsed, shown },
    ]
  })

  const toolCalls = read.map(([call]) => call)
  const repeats = countRepeats(turnEvents, toolCalls, (name) => toolSet.find(name)?.effect === 'read')
  const stuck = toolCalls.find((_, place) => (repeats[place] ?? 0) > maxRepeats)
  if (stuck) return { runaway: `kept repeating the same call of ${stuck.name}` }
  const warning = `Error: you have made this same call ${maxRepeats} times, so it did not run. Do something else, or answer. Another repeat ends the turn.`
  const calls = read.map(([, call], place) =>
    repeats[place] === maxRepeats ? { ...call, refusal: warning } : call,
  )
  // Reasoning may quote the masked arguments, so it is not stored.
  const hasMasked = calls.some((call) => JSON.stringify(call.shown) !== JSON.stringify(call.arguments))
  return { response: { ...response, toolCalls, ...(hasMasked && { replay: undefined }) }, calls }
}
