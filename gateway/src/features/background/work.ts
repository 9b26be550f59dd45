/**
 * Background work is all that a conversation has set going, and that runs without another message: children,
 * follow-ups, signals, tasks and schedules. Each feature finds and stops its own kind, through the hook here.
 *
 * Work passes from one form to the next, as when a child ends and its result is a job. A stop has the conversation's
 * lock, so no such job can become a turn meanwhile, and a listener that reads the earlier form first misses nothing.
 */
import { createHash } from 'node:crypto'
import type { Authority, BackgroundWork, Config } from '@turnkeep/contracts'
import type { ConversationRow, Maker, Sql } from '@turnkeep/db'
import { findMessageStops, insertMessageStop, updateState } from '@turnkeep/db'
import { truncate } from '@turnkeep/runtime'
import type { Hook, ListenersOf } from '../../core/hooks.ts'
import { defineHook } from '../../core/hooks.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

const MAX_DESCRIPTION_CHARACTERS = 100
const ID_CHARACTERS = 8
const MAX_LINES_FOR_MODEL = 20

export interface Work extends Maker, Pick<BackgroundWork, 'kind' | 'description'> {
  /**
   * Stays the same while the work passes from form to form. If the work ends in a message to the conversation, this is
   * the id of that message's source, so that a stop also holds for the message.
   */
  key: string
  dueAt?: Date | null
  targetId?: string
  /** The id that the model was given for it, where that is not `targetId`. */
  idForModel?: string
}

export interface Stopping {
  conversation: LockedConversation
  by: Authority
  config: Config
}

export interface FoundWork {
  work: Work[]
  /** Stops those that `isChosen` names by their keys. Work that is only a message on its way needs none. */
  stop?(stopping: Stopping, isChosen: (key: string) => boolean): Promise<void>
}

export interface WorkSearch {
  db: Sql
  row: ConversationRow
  /** A stop follows in this transaction, so a listener takes any lock that keeps more work from being added. */
  isForStop: boolean
}

export const backgroundWorkFinding: Hook<(search: WorkSearch) => Promise<FoundWork>> = defineHook()

export function idOf({ key }: Work): string {
  return createHash('sha256').update(key).digest('hex').slice(0, ID_CHARACTERS)
}

/** One line. */
function startOf(text: string): string {
  const start = truncate(text, MAX_DESCRIPTION_CHARACTERS)
  return start.replace(/\s+/g, ' ').trim() + (start.length < text.length ? '…' : '')
}

export function toBackgroundWork(work: Work): BackgroundWork {
  const { kind, description, authority, lineage, dueAt, targetId = null } = work
  return {
    id: idOf(work),
    kind,
    description: startOf(description),
    rootId: lineage.root?.turnId ?? null,
    principal: authority.principal,
    dueAt: dueAt?.toISOString() ?? null,
    targetId,
  }
}

/** Only these end in a message. A task or a schedule that was stopped can be started again under the same key. */
const endsInMessage = ({ kind }: Work): boolean => kind !== 'task' && kind !== 'schedule'

async function findAll(
  listenersOf: ListenersOf,
  search: WorkSearch,
): Promise<{ found: FoundWork[]; work: Work[] }> {
  const found: FoundWork[] = []
  for (const find of listenersOf(backgroundWorkFinding)) found.push(await find(search))
  const byKey = new Map<string, Work>()
  for (const work of found.flatMap(({ work }) => work)) if (!byKey.has(work.key)) byKey.set(work.key, work)
  for (const key of await findMessageStops(search.db, search.row, [...byKey.keys()])) byKey.delete(key)
  return { found, work: [...byKey.values()] }
}

export async function listBackgroundWork(
  listenersOf: ListenersOf,
  db: Sql,
  row: ConversationRow,
): Promise<Work[]> {
  return (await findAll(listenersOf, { db, row, isForStop: false })).work
}

const NAMES_FOR_MODEL: Record<Work['kind'], string> = {
  child: 'the work that you delegated',
  'follow-up': 'your follow-up',
  handoff: 'your handoff',
  signal: 'the signal',
  task: 'a task of the work item',
  schedule: 'the schedule',
  turn: 'the waiting turn',
}

/**
 * Without this, the model would go on promising a result or a reminder. Work is named by its id and time, because its
 * description could hold outside text or a memory that is later forgotten.
 */
async function tellModel(
  { append, buffered, row }: LockedConversation,
  stopped: readonly Work[],
): Promise<void> {
  const lines = stopped
    .slice(0, MAX_LINES_FOR_MODEL)
    .map(({ kind, targetId, idForModel = targetId, dueAt }) => {
      const id = idForModel ? ` (${idForModel})` : ''
      return `- ${NAMES_FOR_MODEL[kind]}${id}${dueAt ? `, due ${dueAt.toISOString()}` : ''}`
    })
  if (stopped.length > lines.length) lines.push(`- and ${stopped.length - lines.length} more`)
  const text = ['These were stopped on request. Nothing more comes of them:', ...lines].join('\n')
  const seq = append({ type: 'tool.stopped', turnId: null, data: { text } })
  await updateState(buffered, row, { untold: [...row.untold, seq] })
}

export interface StoppableWork {
  work: Work[]
  /** From the commit, nothing of `chosen` starts a tool, a model call or a turn. */
  stop(chosen: readonly Work[]): Promise<void>
}

export async function lockBackgroundWork(stopping: Stopping): Promise<StoppableWork> {
  const { db, buffered, row, listenersOf } = stopping.conversation
  const { found, work } = await findAll(listenersOf, { db, row, isForStop: true })
  return {
    work,
    async stop(chosen) {
      const keys = new Set(chosen.map(({ key }) => key))
      for (const { key } of chosen.filter(endsInMessage)) await insertMessageStop(buffered, row, key)
      for (const { stop } of found) await stop?.(stopping, (key) => keys.has(key))
      if (chosen.length > 0) await tellModel(stopping.conversation, chosen)
    },
  }
}
