/**
 * A transcript holds a copy of each memory and passage that its model was given, and of each memory that its model
 * wrote. This file knows where those copies are, and the form that the tools give them.
 */
import type { Copy, EventData, ToolCall, TranscriptEvent } from '@turnkeep/contracts'

/** A result of these tools has one copy to a line, as a JSON object with its id first. */
export const SEARCH_TOOLS: ReadonlyMap<string, Copy['kind']> = new Map([
  ['memory_search', 'memory'],
  ['knowledge_search', 'passage'],
])
/** These tools take a memory as the argument `text`, and their result names its id. */
const WRITING_TOOLS: readonly string[] = ['memory_write', 'memory_correct']

const ID = '([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})'
const FOUND_OPENING = '\\{"id":"'
const WRITTEN_OPENING = '(?:Already r|R)emembered as '

/** The tools whose calls or results hold copies, and a pattern for the ids in their results that SQL can use too. */
export const COPY_FORMAT: { tools: readonly string[]; idPattern: string } = {
  tools: [...SEARCH_TOOLS.keys(), ...WRITING_TOOLS],
  idPattern: `^(?:${FOUND_OPENING}|${WRITTEN_OPENING})${ID}`,
}

const FOUND_LINE = new RegExp(`^${FOUND_OPENING}${ID}[^\\n]*`, 'gm')
const WRITTEN_ID = new RegExp(`^${WRITTEN_OPENING}${ID}`)
/** The closing quotation mark is missing from a line that was cut to fit. */
const TEXT_FIELD = /"text":"([^"\\]*(?:\\.[^"\\]*)*)/

/** Rewrites each line of a search tool's result. Any other tool's result is returned as it is. */
export function replaceFound(
  { tool, text }: EventData<'tool.result'>,
  replace: (id: string, line: string) => string,
): string {
  return SEARCH_TOOLS.has(tool) ? text.replace(FOUND_LINE, (line, id: string) => replace(id, line)) : text
}

function copiesFound({ tool, text }: EventData<'tool.result'>): Copy[] {
  const kind = SEARCH_TOOLS.get(tool)
  if (!kind) return []
  // The text keeps its JSON escapes, which the search for quotes reads past.
  return [...text.matchAll(FOUND_LINE)].map(([line, id = '']) => ({
    id,
    kind,
    text: TEXT_FIELD.exec(line)?.[1] ?? '',
  }))
}

/** The calls that wrote a memory, each with that memory. */
export function memoriesWrittenIn(events: readonly TranscriptEvent[]): Map<ToolCall, Copy> {
  const written = new Map<ToolCall, Copy>()
  let calls: readonly ToolCall[] = []
  for (const { type, data } of events) {
    if (type === 'model.response') calls = data.toolCalls
    if (type !== 'tool.result' || !WRITING_TOOLS.includes(data.tool)) continue
    const [call, id] = [calls[data.place], WRITTEN_ID.exec(data.text)?.[1]]
    if (call?.name === data.tool && id)
      written.set(call, { id, kind: 'memory', text: String(JSON.parse(call.arguments).text ?? '') })
  }
  return written
}

/** All the copies in these events. An item that was copied several times is listed as often. */
export function copiesIn(events: readonly TranscriptEvent[]): Copy[] {
  const inContext: Copy[] = []
  const found: Copy[] = []
  for (const { type, data } of events) {
    if (type === 'context.quoted') for (const copy of data.copies) inContext.push(copy)
    else if (type === 'tool.result') for (const copy of copiesFound(data)) found.push(copy)
    else if (type === 'context.added') {
      for (const { id, text } of data.memories ?? []) inContext.push({ id, kind: 'memory', text })
      for (const { id, text } of data.passages ?? []) inContext.push({ id, kind: 'passage', text })
    }
  }
  return [...inContext, ...found, ...memoriesWrittenIn(events).values()]
}
