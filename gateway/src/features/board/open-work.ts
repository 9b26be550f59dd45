/** The unclosed work that bears on a conversation, for its context. */
import { type ClaimedTurn, type OpenWorkItem, relevantItems, type Sql } from '@turnkeep/db'
import { scopeOf } from '../../access/scope.ts'
import { contextRecalling } from '../../core/attempts/host.ts'
import { query } from '../../core/database/store.ts'
import type { HookRegistration } from '../../core/hooks.ts'
import { clip } from './briefing.ts'

const MAX_ITEMS = 10
const MAX_LINES = 8

const brief = (text: string): string => JSON.stringify(clip(text, 120))

function fewOf(lines: string[], what: string): string[] {
  const rest = lines.length - MAX_LINES
  return [...lines.slice(0, MAX_LINES), ...(rest > 0 ? [`and ${rest} more ${what}`] : [])].map(
    (line) => `  ${line}`,
  )
}

function describe({ id, title, status, tasks, pins }: OpenWorkItem): string {
  const done = tasks.filter((task) => task.status === 'done').length
  const left = tasks
    .filter((task) => task.status !== 'done' && task.status !== 'cancelled')
    .map(
      (task) =>
        `${task.key}: ${task.status}, ${brief(task.title)}${task.reason ? `, because ${brief(task.reason)}` : ''}`,
    )
  const values = Object.entries(pins).map(([key, { value }]) => `${key} = ${brief(value)}`)
  const head = `- ${brief(title)} (id ${id}): ${status}, ${done} of ${tasks.length} tasks done`
  return [head, ...fewOf(left, 'tasks'), ...fewOf(values, 'values')].join('\n')
}

/** One text for each item, the most relevant first. A child sees only its task. */
async function summariseOpenWork(db: Sql, turn: ClaimedTurn): Promise<string[]> {
  if (turn.route.surface === 'child') return []
  const { workspaceId, conversationId, agent } = turn
  return (
    await relevantItems(db, { workspaceId, conversationId, agent, scope: scopeOf(turn) }, MAX_ITEMS)
  ).map(describe)
}

export const recallOpenWork: HookRegistration = contextRecalling.on((turn) =>
  query(async (db) => ({ work: await summariseOpenWork(db, turn) })),
)
