/** Adds a summary of the unclosed work items that are relevant to a conversation to the context of its turns. */
import { mergeMarks, NO_MARK } from '@turnkeep/contracts'
import { type ClaimedTurn, type OpenWorkItem, relevantItems, type Sql } from '@turnkeep/db'
import { scopeOf } from '../../access/scope.ts'
import { contextRecalling, type MarkedRecall } from '../../core/attempts/host.ts'
import { query } from '../../core/database/store.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { shorten } from './briefing.ts'
import { markOfReading } from './marks.ts'

const MAX_ITEMS = 10
const MAX_LINES_PER_LIST = 8

const quoteBriefly = (text: string): string => JSON.stringify(shorten(text, 120))

function firstLines(lines: string[], what: string): string[] {
  const rest = lines.length - MAX_LINES_PER_LIST
  return [...lines.slice(0, MAX_LINES_PER_LIST), ...(rest > 0 ? [`and ${rest} more ${what}`] : [])].map(
    (line) => `  ${line}`,
  )
}

function describeItem({ id, title, status, tasks, pins }: OpenWorkItem): string {
  const done = tasks.filter((task) => task.status === 'done').length
  const remaining = tasks
    .filter((task) => task.status !== 'done' && task.status !== 'cancelled')
    .map(
      (task) =>
        `${task.key}: ${task.status}, ${quoteBriefly(task.title)}${task.reason ? `, because ${quoteBriefly(task.reason)}` : ''}`,
    )
  const values = Object.entries(pins).map(([key, { value }]) => `${key} = ${quoteBriefly(value)}`)
  const head = `- ${quoteBriefly(title)} (id ${id}): ${status}, ${done} of ${tasks.length} tasks done`
  return [head, ...firstLines(remaining, 'tasks'), ...firstLines(values, 'values')].join('\n')
}

/** One text for each item, the most relevant first. A child gets none, as it sees only its task. */
async function summariseOpenWork(db: Sql, turn: ClaimedTurn): Promise<MarkedRecall> {
  if (turn.route.surface === 'child') return { mark: NO_MARK }
  const { workspaceId, conversationId, agent } = turn
  const items = await relevantItems(
    db,
    { workspaceId, conversationId, agent, scope: scopeOf(turn) },
    MAX_ITEMS,
  )
  return {
    work: items.map(describeItem),
    mark: mergeMarks(...items.map((item) => markOfReading(item, conversationId))),
  }
}

export const recallOpenWork: HookRegistration = contextRecalling.on((turn) =>
  query((db) => summariseOpenWork(db, turn)),
)
