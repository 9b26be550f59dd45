/**
 * All that a node needs to know of a conversation in order to change it, and the conditional write that does so.
 *
 * The state's version is made of the row's `xmin`, which PostgreSQL changes with every update of the row, whoever makes
 * it. Every transaction that changes the conversation's open turns or actions also updates the row.
 */
import { EVENT_VERSION, type NewEvent, type TranscriptEvent } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { fieldName } from '../engine.ts'
import { compiled, listOfIds, merged, type Pipeline, type WriteBuffer } from '../sql.ts'
import { decodeTerms } from '../stored-authority.ts'
import type { Ref, Row, Sql } from '../tables.ts'
import type { ActionRow } from './actions.ts'
import type { ConversationRow } from './conversations.ts'
import { type EventRow, toEvent } from './events.ts'
import type { TokenScales } from './token-scales.ts'
import type { TurnRow } from './turns.ts'

export type ConversationTarget = { workspaceId: string } & ({ id: string } | { key: string })

export interface ConversationState {
  row: ConversationRow
  version: string
  /** The turns that have not ended, in the order in which they run. */
  open: readonly TurnRow[]
  /** The first open turn's actions that have not ended, in the order in which the model asked for them. */
  actions: readonly ActionRow[]
  /** The workspace's, for whoever claims a turn. The version does not cover them. */
  tokenScales: TokenScales
  /** The same goes for the windows that providers have shown, by `provider/model`. */
  windows: Record<string, number>
}

/** `last_seq` tells two states apart even if a failover has handed out a transaction id twice. */
const VERSION = `(conversations.xmin::text || ' ' || conversations.last_seq)`

/** The columns of a `StateRow`, for a statement on `conversations`. */
const STATE = `conversations.*, ${VERSION} as version,
  array_to_json(array(
    select turns from turnkeep.turns where conversation_id = conversations.id and ended_at is null order by first_seq
  )) as open,
  array_to_json(array(
    select actions from turnkeep.actions where ended_at is null and turn_id = (
      select id from turnkeep.turns
      where conversation_id = conversations.id and attempt > 0 and ended_at is null and steps > 0)
  )) as actions,
  array_to_json(array(
    select json_build_array(model, low, high, case when (window_until < now()) is not true then window_tokens end)
    from turnkeep.token_scales where workspace_id = conversations.workspace_id
  )) as token_scales`

type JsonRow = Record<string, unknown>
type StateRow = ConversationRow & {
  version: string
  open: JsonRow[]
  actions: JsonRow[]
  tokenScales: [model: string, low: number, high: number, window: number | null][]
}

/** Gives rows of one table that came as JSON the form that they would have had as a statement's own rows. */
function rowsFromJson<T>(): (json: JsonRow) => T {
  let shape: { fields: { column: string; name: string; isTime: boolean }[]; blank: JsonRow } | undefined
  return (json) => {
    if (!shape) {
      const isTime = (column: string): boolean => /(^|_)(at|until)$/.test(column)
      const fields = Object.keys(json).map((column) => ({
        column,
        name: fieldName(column),
        isTime: isTime(column),
      }))
      shape = { fields, blank: Object.fromEntries(fields.map(({ name }) => [name, null])) }
    }
    const row = { ...shape.blank }
    for (const { column, name, isTime } of shape.fields) {
      const value = json[column]
      row[name] = isTime && typeof value === 'string' ? new Date(value) : value
    }
    return row as T
  }
}

const turnFromJson = rowsFromJson<Row<'turns'>>()
const actionFromJson = rowsFromJson<ActionRow>()
const eventFromJson = rowsFromJson<EventRow>()

function toState({ version, open, actions, tokenScales, ...row }: StateRow): ConversationState {
  return {
    row,
    version,
    open: open.map((turn) => decodeTerms(turnFromJson(turn))),
    actions: actions.map(actionFromJson).sort((a, b) => a.place - b.place),
    tokenScales: Object.fromEntries(tokenScales.map(([model, low, high]) => [model, { low, high }])),
    windows: Object.fromEntries(
      tokenScales.flatMap(([model, , , window]) => (window ? [[model, window]] : [])),
    ),
  }
}

const selectState = compiled(
  (_, target: ConversationTarget) => sql<StateRow>`
    select ${sql.raw(STATE)} from turnkeep.conversations
    where workspace_id = ${target.workspaceId} and not expired
      and ${'id' in target ? sql`id = ${target.id}` : sql`key = ${target.key}`}`,
)

/** As of one moment, with no lock. */
export async function readState(db: Sql, target: ConversationTarget): Promise<ConversationState | undefined> {
  return (await selectState(db, target)).map(toState)[0]
}

const lockRow = compiled((tx, target: ConversationTarget) =>
  tx
    .selectFrom('conversations')
    .select('id')
    .where((where) => where.and(target))
    .forNoKeyUpdate(),
)

/** One round trip. The read is a statement of its own, so that it sees what the lock's last holder committed. */
export async function lockState(tx: Sql, target: ConversationTarget): Promise<ConversationState | undefined> {
  const [[locked], state] = await Promise.all([lockRow(tx, target), readState(tx, target)])
  return locked && state
}

const selectStatesOfTurns = compiled(
  (_, { ids }: { ids: string[] }) => sql<StateRow>`
    select ${sql.raw(STATE)} from turnkeep.conversations
    where id = any(array(select conversation_id from turnkeep.turns where id = any(${listOfIds(ids)})))`,
)

export async function readStatesOfTurns(db: Sql, ids: string[]): Promise<ConversationState[]> {
  return (await selectStatesOfTurns(db, { ids })).map(toState)
}

const selectVersion = compiled(
  (_, { id }: { id: string }) => sql<{ version: string }>`
    select ${sql.raw(VERSION)} as version from turnkeep.conversations where id = ${id}`,
)

export async function isCurrent(db: Sql, { row, version }: ConversationState): Promise<boolean> {
  return (await selectVersion(db, { id: row.id }))[0]?.version === version
}

const lockAtVersion = merged<{ id: string; version: string }>(
  'fence',
  `select turnkeep.conflict() from json_to_recordset($1) as seen (id uuid, version text)
  where version is distinct from (
    select ${VERSION} from turnkeep.conversations where id = seen.id for no key update skip locked)`,
)

/** The fence. It locks the conversation's row and compares the version under that lock, or else fails the transaction. */
export async function requireUnchanged(tx: WriteBuffer, { row, version }: ConversationState): Promise<void> {
  await lockAtVersion(tx, { id: row.id, version })
}

interface Advance extends Ref {
  after: number
  revives: boolean
  events: readonly NewEvent[]
}

const advance = merged<Advance, StateRow & { stored: JsonRow[] }>(
  'transcript',
  `with given as (
    select * from jsonb_to_recordset($1) as (id uuid, "workspaceId" text, after integer, revives boolean, events jsonb)
  ), stored as (
    insert into turnkeep.events (workspace_id, conversation_id, seq, turn_id, type, version, data, size)
    select "workspaceId", id, after + place, (event->>'turnId')::uuid, event->>'type', ${EVENT_VERSION},
      event->'data', octet_length(event->>'data')
    from given, jsonb_array_elements(events) with ordinality as batch (event, place)
    returning conversation_id, seq, type, turn_id, at, data
  )
  update turnkeep.conversations
  set (last_seq, updated_at, archived) = (
    select after + jsonb_array_length(events), case when events = '[]' then updated_at else now() end,
      archived and not revives
    from given where given.id = conversations.id)
  where id = any(array(select id from given))
  returning ${STATE}, array_to_json(array(
    select json_build_object('seq', seq, 'type', type, 'turn_id', turn_id, 'at', at, 'data', data)
    from stored where conversation_id = conversations.id
  )) as stored`,
)

export interface Advanced {
  state: ConversationState
  /** The appended events, as stored. */
  events: TranscriptEvent[]
}

/** Ends a change of a locked conversation: appends its events after `lastSeq`, and raises the version. */
export function advanceConversation(
  tx: Pipeline,
  row: ConversationRow,
  events: readonly NewEvent[],
): Promise<Advanced> {
  const { id, workspaceId, lastSeq: after } = row
  if (events.length > 0) notifyChanged(tx, 'conversations', row)
  if (events.some(({ type }) => type.startsWith('approval.'))) notifyChanged(tx, 'approvals', row)
  if (events.some(({ type }) => type.startsWith('action.'))) notifyChanged(tx, 'actions', row)
  const revives = events.some(({ type }) => type === 'message.user')
  return advance(tx, { id, workspaceId, after, revives, events }).then((rows) => {
    const own = rows.find((each) => each.id === id)
    if (!own) throw new Error('A locked conversation is gone')
    const { stored, ...state } = own
    return { state: toState(state), events: stored.map((event) => toEvent(eventFromJson(event))) }
  })
}
