/**
 * Rebuilds the prompt of a past model call, by running the runtime's own projection on the transcript as it was then.
 * Prompts are not stored, so a memory that has been forgotten since does not appear. `gaps` lists the ways in which the
 * result differs from what was sent.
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
import { HISTORY_TYPES, type Line, messagesOf, project, redact } from '@turnkeep/runtime'
import type { Caller } from '../../access/caller.ts'
import type { ResultClasses } from '../../access/data-classes.ts'
import { eventFor, mayRead } from '../../access/data-classes.ts'
import { ownerOf } from '../../core/attempts/host.ts'
import { recalledIds } from '../../core/transcript/histories.ts'
import { toCall } from '../budgets/handlers.ts'

/** A result of the class `memory` has one memory to a line, with its id first. */
const MEMORY_LINE = /^\{"id":"([0-9a-f-]{36})".*$/gm

function memoryIdsIn({ type, data }: HistoryRow, resultClasses: ResultClasses): string[] {
  if (type !== 'tool.result' || resultClasses.get(data.tool) !== 'memory') return []
  return [...data.text.matchAll(MEMORY_LINE)].flatMap(([, id]) => id ?? [])
}

function withoutForgottenMemories(
  event: HistoryRow,
  forgottenIds: ReadonlySet<string>,
  resultClasses: ResultClasses,
): HistoryRow {
  if (event.type !== 'tool.result' || resultClasses.get(event.data.tool) !== 'memory') return event
  const text = event.data.text.replace(MEMORY_LINE, (line, id: string) =>
    forgottenIds.has(id) ? '[Forgotten.]' : line,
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
  const searchedIds = history.flatMap((event) => memoryIdsIn(event, resultClasses))
  const ids = [...recalledIds(history), ...searchedIds]
  const forgottenIds = new Set(await findMissingItems(db, workspaceId, ids))
  const shown = history.map((event) => ({
    ...event,
    ...eventFor(caller, withoutForgottenMemories(event, forgottenIds, resultClasses), resultClasses),
  }))
  const lines = messagesOf(project(shown, ownerOf(conversation), forgottenIds))

  let hasSecrets = false
  const messages = lines.map((line) =>
    toMessage(line, (text) => {
      const masked = redact(text, secrets)
      hasSecrets ||= masked !== text
      return masked
    }),
  )
  const hasMemories =
    searchedIds.length > 0 ||
    history.some(({ type, data }) => type === 'context.added' && data.memories?.length)
  const checks: [PromptGap, boolean][] = [
    ['forgotten', forgottenIds.size > 0],
    ['memories', !mayRead(caller, 'memory') && hasMemories],
    ['files', lines.some(({ artifacts = [] }) => artifacts.length > 0)],
    ['reasoning', history.some(({ type, data }) => type === 'model.response' && Boolean(data.replay))],
    ['secrets', hasSecrets],
  ]
  return { call, ...frame, messages, gaps: checks.flatMap(([gap, applies]) => (applies ? [gap] : [])) }
}
