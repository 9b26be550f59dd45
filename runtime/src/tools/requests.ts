/** Parses a response's tool calls before they are committed, so that no sensitive argument reaches the transcript. */
import type { ToolCall, TranscriptEvent } from '@turnkeep/contracts'
import type { CallRequest, ModelStep } from '../host.ts'
import { MAX_SCHEMA_VISITS, MAX_VALUES, parseArguments } from './arguments.ts'
import { visibleSchema } from './binding.ts'
import { CALL_SPEC, unwrapCall } from './catalogue/indirect-calls.ts'
import { maskInput } from './redaction.ts'
import { countRepeats } from './repeats.ts'
import type { ToolSet } from './toolbox.ts'

const MAX_CALLS = 64
const MAX_NAME_CHARS = 128
/** For all the calls of a step. It is twice what any model writes in one response. */
const MAX_CHARS = 1_000_000
/** The calls of a step whose arguments are longer than this share the limit on values equally. */
const MAX_UNSHARED_CHARS = 100_000

export type Requests =
  | { runaway: string }
  /** In `response`, every call's arguments are a JSON object with its sensitive fields masked. */
  | { response: ModelStep; calls: CallRequest[] }

/** A call as the transcript stores it, and as its action gets it. */
type ReadCall = [ToolCall, CallRequest]

function refuseCall(call: ToolCall, why: string): ReadCall {
  const tool = call.name.slice(0, MAX_NAME_CHARS)
  const refusal = `Error: ${why} The tool did not run.`
  return [
    { ...call, name: tool, arguments: '{}' },
    { tool, arguments: {}, shown: {}, refusal },
  ]
}

function readCall(
  written: ToolCall,
  toolSet: ToolSet,
  limits: { values: number; schemaVisits: number },
): ReadCall {
  const isIndirect = written.name === CALL_SPEC.name && !toolSet.find(written.name)
  const call = isIndirect ? unwrapCall(written, limits.values) : written
  if (typeof call === 'string') return refuseCall(written, call)
  const known = toolSet.find(call.name)
  const parsed = parseArguments(call.arguments, known && visibleSchema(known), limits)
  if (typeof parsed === 'string') return refuseCall(call, parsed)
  const tool = call.name.slice(0, MAX_NAME_CHARS)
  const shown = maskInput(parsed, toolSet.sensitiveOf(tool))
  return [
    { ...call, name: tool, arguments: JSON.stringify(shown) },
    { tool, arguments: parsed, shown },
  ]
}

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
  const unreadable =
    response.finish === 'length'
      ? 'The response was cut off at its length limit.'
      : chars > MAX_CHARS
        ? `The arguments of this response’s calls have more than ${MAX_CHARS} characters.`
        : undefined
  const read = response.toolCalls.map((call) =>
    unreadable ? refuseCall(call, unreadable) : readCall(call, toolSet, limits),
  )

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
