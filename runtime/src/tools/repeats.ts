/** Notices a turn that goes round in circles. */
import { canonicalJson, type ToolCall, type TranscriptEvent } from '@turnkeep/contracts'

const identity = (call: ToolCall): string => `${call.name} ${canonicalJson(JSON.parse(call.arguments))}`

/**
 * For each of `calls`, how often the turn has made it since anything new happened: a call that it had not
 * made before, a message, or a read that gave another answer.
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
    const key = identity(call)
    isNew(key)
    const before = counts.get(key) ?? 0
    counts.set(key, before + 1)
    return before
  }

  let asked: readonly ToolCall[] = []
  for (const { type, data } of turnEvents) {
    if (type === 'message.user') counts.clear()
    if (type === 'model.response') {
      asked = data.toolCalls
      asked.forEach(count)
    }
    const call = type === 'tool.result' && data.status === 'succeeded' && asked[data.place]
    if (call && isRead(call.name) && isNew(`${identity(call)} ${data.text}`)) counts.set(identity(call), 1)
  }
  return calls.map(count)
}
