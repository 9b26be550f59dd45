/** Detects a turn that keeps making the same tool call. */
import { canonicalJson, type ToolCall, type TranscriptEvent } from '@turnkeep/contracts'

/** Each step goes over all the turn's calls again, and sorting the keys of large arguments is slow. */
const keys = new WeakMap<ToolCall, string>()

function callKey(call: ToolCall): string {
  const key = keys.get(call) ?? `${call.name} ${canonicalJson(JSON.parse(call.arguments))}`
  keys.set(call, key)
  return key
}

/**
 * For each of `calls`, how often the turn has already made it since something new last happened. New means a call that
 * the turn had not made before, a message, or a `read` tool that returned a different result.
 */
export function countRepeats(
  turnEvents: readonly TranscriptEvent[],
  calls: readonly ToolCall[],
  isRead: (tool: string) => boolean,
): number[] {
  const seen = new Set<string>()
  const counts = new Map<string, number>()
  function isNew(key: string): boolean {
    if (seen.has(key)) return false
    seen.add(key)
    counts.clear()
    return true
  }
  function count(call: ToolCall): number {
    const key = callKey(call)
    isNew(key)
    const before = counts.get(key) ?? 0
    counts.set(key, before + 1)
    return before
  }

  let lastCalls: readonly ToolCall[] = []
  for (const { type, data } of turnEvents) {
    if (type === 'message.user') counts.clear()
    if (type === 'model.response') {
      lastCalls = data.toolCalls
      lastCalls.forEach(count)
    }
    const call = type === 'tool.result' && data.status === 'succeeded' && lastCalls[data.place]
    if (call && isRead(call.name) && isNew(`${callKey(call)} ${data.text}`)) counts.set(callKey(call), 1)
  }
  return calls.map(count)
}
