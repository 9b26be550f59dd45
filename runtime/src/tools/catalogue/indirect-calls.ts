/**
 * `tool_call` is only a way of writing a call. It is unwrapped before the call is stored, so every later stage and every
 * reader of the transcript sees the real tool. Only the prompt wraps it again, to show the model what it wrote.
 */
import { findJsonExcess, type ToolCall, type ToolSpec } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { parseExactly, writeExactNumbers } from '../exact-numbers.ts'

export const CALL_SPEC: ToolSpec = {
  name: 'tool_call',
  description: 'Call a tool that tool_search has described.',
  input: {
    type: 'object',
    properties: {
      name: { type: 'string', description: 'The tool’s exact name.' },
      input: {
        type: 'object',
        additionalProperties: true,
        description: 'Its arguments, as its schema asks.',
      },
    },
    required: ['name', 'input'],
  },
}

const WRONG_FORM = 'tool_call takes only {"name": TOOL, "input": {ARGUMENTS}}, and cannot call itself.'

/** The call of the real tool, whose arguments are still unchecked text, or a sentence that says why there is none. */
export function unwrapCall(call: ToolCall, maxValues: number): ToolCall | string {
  let wrapper: unknown = call.arguments
  // A weak model writes the whole object as a string.
  for (let count = 0; count < 2 && typeof wrapper === 'string'; count++) {
    const excess = findJsonExcess(wrapper, maxValues)
    if (excess) return `The JSON of the arguments ${excess}.`
    try {
      // Tagging could make valid JSON of a malformed number.
      JSON.parse(wrapper)
      wrapper = parseExactly(wrapper)
    } catch {
      return 'The arguments are not valid JSON. They may have been cut off.'
    }
  }
  if (!Predicate.isObject(wrapper)) return WRONG_FORM
  const { name, input, ...stray } = wrapper
  if (typeof name !== 'string' || name === '' || name === CALL_SPEC.name || Object.keys(stray).length > 0)
    return WRONG_FORM
  return { id: call.id, name, arguments: writeExactNumbers(JSON.stringify(input ?? {})), indirect: true }
}

/** A stored call as the model made it. */
export function asWritten(call: ToolCall): ToolCall {
  if (!call.indirect) return call
  const wrapper = `{"name":${JSON.stringify(call.name)},"input":${call.arguments}}`
  return { id: call.id, name: CALL_SPEC.name, arguments: wrapper }
}
