/** Parses a response's tool calls before they are committed, so that no sensitive argument reaches the transcript. */
import type { ToolCall, TranscriptEvent } from '@turnkeep/contracts'
import type { CallRequest, ModelStep } from '../host.ts'
import { MAX_SCHEMA_VISITS, MAX_VALUES, parseArguments } from './arguments.ts'
import { visibleSchema } from './binding.ts'
import { maskInput } from './redaction.ts'
import { countRepeats } from './repeats.ts'
import type { ToolSet } from './toolbox.ts'

const MAX_CALLS = 64
/** For all the calls of a step. It is twice what any model writes in one response. */
const MAX_CHARS = 1_000_000
/** The calls of a step whose arguments are longer than this share the limit on values equally. */
const MAX_UNSHARED_CHARS = 100_000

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
  const callCount = response.toolCalls.length
  const limits = {
    values: Math.floor(MAX_VALUES / (chars > MAX_UNSHARED_CHARS ? callCount : 1)),
    schemaVisits: MAX_SCHEMA_VISITS / callCount,
  }
  const read = response.toolCalls.map((call): [ToolCall, CallRequest] => {
    const known = toolSet.find(call.name)
    const parsed =
      response.finish === 'length'
        ? 'The response was cut off at its length limit.'
        : chars > MAX_CHARS
          ? `The arguments of this response’s calls have more than ${MAX_CHARS} characters.`
          : parseArguments(call.arguments, known && visibleSchema(known), limits)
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
