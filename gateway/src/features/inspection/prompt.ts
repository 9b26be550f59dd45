/**
 * Rebuilds the prompt of a past model call, by running the runtime's own projection on the transcript as it was then,
 * and withholding what that call withheld. What has been forgotten since is not shown either, under a marker that no
 * model is ever sent. `gaps` lists the ways in which the result differs from what was sent.
 */
import type { PromptGap, SeenMessage, SeenPrompt } from '@turnkeep/contracts'
import {
  type CallRow,
  type ConversationRow,
  findFrame,
  historyAfterAt,
  readHistory,
  type Sql,
} from '@turnkeep/db'
import {
  HISTORY_TYPES,
  type HistoryEvent,
  type Line,
  messagesOf,
  project,
  recordedWithholding,
  redact,
  withhold,
  withholdFromPrompt,
} from '@turnkeep/runtime'
import type { Caller } from '../../access/caller.ts'
import type { ResultClasses } from '../../access/data-classes.ts'
import { eventFor, mayRead } from '../../access/data-classes.ts'
import { ownerOf } from '../../core/attempts/host.ts'
import { checkCopies, idsToWithhold } from '../../core/transcript/copies.ts'
import { toCall } from '../budgets/handlers.ts'

const FORGOTTEN_SINCE = '[Not shown. The model was sent text here that has since been forgotten or replaced.]'

/** The history as the call's prompt had it, and the same without what has been forgotten since. */
async function readHistoryOf(
  db: Sql,
  conversation: ConversationRow,
  { afterSeq: through, report }: CallRow,
): Promise<Record<'sent' | 'shown', readonly HistoryEvent[]>> {
  const after = await historyAfterAt(db, conversation, through)
  const stored = await readHistory(db, conversation, { after, through, types: HISTORY_TYPES })
  const withheldThen = recordedWithholding(stored).ids
  const { history: sent } = await withholdFromPrompt(stored, withheldThen)
  const checkpointSeq = stored.findLast(({ type }) => type === 'state.checkpoint')?.seq
  const gone = await checkCopies(db, conversation, undefined, stored, { checkpointSeq })
  const ids = idsToWithhold(stored, gone).filter((id) => !withheldThen.includes(id))
  // 0.1.0 left a forgotten memory out of the recalled ones and kept no record, so nobody knows whether it was sent.
  const marksRecalled = report.withheld !== undefined
  const { history: shown } = await withhold(sent, { ids, marker: FORGOTTEN_SINCE, marksRecalled })
  return { sent, shown }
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
  const call = toCall(row)
  const frame = (await findFrame(db, row.workspaceId, row.frame)) ?? { instructions: '', tools: [] }
  if (row.purpose !== 'step') return { call, ...frame, messages: [], gaps: [row.purpose] }

  const { sent, shown } = await readHistoryOf(db, conversation, row)
  const readable = shown.map((event) => ({ ...event, ...eventFor(caller, event, resultClasses) }))
  const lines = messagesOf(project(readable, ownerOf(conversation)))

  let hasSecrets = false
  const messages = lines.map((line) =>
    toMessage(line, (text) => {
      const masked = redact(text, secrets)
      hasSecrets ||= masked !== text
      return masked
    }),
  )
  const hasMemories = shown.some(({ type, data }) =>
    type === 'tool.result'
      ? resultClasses.get(data.tool) === 'memory'
      : type === 'context.added' && data.memories?.length,
  )
  const checks: [PromptGap, boolean][] = [
    ['forgotten', shown.some((event, index) => event !== sent[index])],
    ['shortened', row.report.shortened === true],
    ['erased', conversation.erasures > 0],
    ['memories', !mayRead(caller, 'memory') && hasMemories],
    ['files', lines.some(({ artifacts = [] }) => artifacts.length > 0)],
    ['reasoning', sent.some(({ type, data }) => type === 'model.response' && Boolean(data.replay))],
    ['secrets', hasSecrets],
  ]
  return { call, ...frame, messages, gaps: checks.flatMap(([gap, applies]) => (applies ? [gap] : [])) }
}
