/**
 * What a model was sent, made again by the runtime's own projection from the transcript as it stood then.
 * No prompt is stored, so what has been forgotten since is in none.
 */
import type { PromptGap, SeenMessage, SeenPrompt } from '@turnkeep/contracts'
import {
  type CallRow,
  type ConversationRow,
  findFrame,
  findMissingItems,
  type HistoryRow,
  historyAfterAt,
  readHistory,
  type Sql,
} from '@turnkeep/db'
import { HISTORY_TYPES, type Line, linesOf, project, redact } from '@turnkeep/runtime'
import type { Caller } from '../../access/caller.ts'
import type { ResultClasses } from '../../access/data-classes.ts'
import { eventFor, mayRead } from '../../access/data-classes.ts'
import { ownerOf } from '../../core/attempts/host.ts'
import { recalledIds } from '../../core/transcript/histories.ts'
import { toCall } from '../budgets/handlers.ts'

/** A result of the class `memory` has one memory to a line, with its id first. */
const FOUND_MEMORY = /^\{"id":"([0-9a-f-]{36})".*$/gm

function foundIn({ type, data }: HistoryRow, resultClasses: ResultClasses): string[] {
  if (type !== 'tool.result' || resultClasses.get(data.tool) !== 'memory') return []
  return [...data.text.matchAll(FOUND_MEMORY)].flatMap(([, id]) => id ?? [])
}

function withoutFound(
  event: HistoryRow,
  gone: ReadonlySet<string>,
  resultClasses: ResultClasses,
): HistoryRow {
  if (event.type !== 'tool.result' || resultClasses.get(event.data.tool) !== 'memory') return event
  const text = event.data.text.replace(FOUND_MEMORY, (line, id: string) =>
    gone.has(id) ? '[Forgotten.]' : line,
  )
  return { ...event, data: { ...event.data, text } }
}

function toMessage(line: Line, mask: (text: string) => string): SeenMessage {
  const text = mask(line.text)
  if (line.role === 'user') return { role: 'user', text }
  if (line.role === 'tool') return { role: 'tool', text, callId: line.callId, isError: line.isError ?? false }
  const toolCalls = line.toolCalls.map((call) => ({ ...call, arguments: mask(call.arguments) }))
  return { role: 'assistant', text, toolCalls }
}

export async function rebuildPrompt(
  db: Sql,
  caller: Caller,
  conversation: ConversationRow,
  row: CallRow,
  { secrets, resultClasses }: { secrets: readonly string[]; resultClasses: ResultClasses },
): Promise<SeenPrompt> {
  const { workspaceId, afterSeq: through } = row
  const call = toCall(row)
  const frame = (await findFrame(db, workspaceId, row.frame)) ?? { instructions: '', tools: [] }
  if (row.purpose === 'summary') return { call, ...frame, messages: [], gaps: ['summary'] }

  const after = await historyAfterAt(db, conversation, through)
  const history = await readHistory(db, conversation, { after, through, types: HISTORY_TYPES })
  const found = history.flatMap((event) => foundIn(event, resultClasses))
  const ids = [...recalledIds(history), ...found]
  const gone = new Set(await findMissingItems(db, workspaceId, ids))
  const shown = history.map((event) => ({
    ...event,
    ...eventFor(caller, withoutFound(event, gone, resultClasses), resultClasses),
  }))
  const lines = linesOf(project(shown, ownerOf(conversation), gone))

  let hasSecrets = false
  const messages = lines.map((line) =>
    toMessage(line, (text) => {
      const masked = redact(text, secrets)
      hasSecrets ||= masked !== text
      return masked
    }),
  )
  const hasMemories =
    found.length > 0 || history.some(({ type, data }) => type === 'context.added' && data.memories?.length)
  const checks: [PromptGap, boolean][] = [
    ['forgotten', gone.size > 0],
    ['memories', !mayRead(caller, 'memory') && hasMemories],
    ['files', lines.some(({ artifacts = [] }) => artifacts.length > 0)],
    ['reasoning', history.some(({ type, data }) => type === 'model.response' && Boolean(data.replay))],
    ['secrets', hasSecrets],
  ]
  return { call, ...frame, messages, gaps: checks.flatMap(([gap, holds]) => (holds ? [gap] : [])) }
}
