/** Erases a person's data from one conversation. The caller must have locked the conversation. */
import { ERASED, privateTo, type TranscriptEvent } from '@turnkeep/contracts'
import { sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import type { ConversationRow } from '../queries/conversations.ts'
import { isPerson } from '../queries/disabling.ts'
import { type EventRow, toEvent } from '../queries/events.ts'
import type { Ref, Sql } from '../tables.ts'
import { toJson } from '../values.ts'
import { isCopy, isTheirs, type PersonTraces } from './traces.ts'

export interface MarkedEvent {
  event: TranscriptEvent
  /** The event is the erased person's own. */
  isTheirs: boolean
  /** The event quotes something of the erased person's. */
  isCopy: boolean
}

export async function readMarkedEvents(
  tx: Sql,
  { id }: Ref,
  traces: PersonTraces,
  { from, through }: { from: number; through: number },
): Promise<MarkedEvent[]> {
  const { rows } = await sql<EventRow & Omit<MarkedEvent, 'event'>>`
    select seq, type, turn_id, at, data, ${isTheirs(traces)} as is_theirs, ${isCopy(traces)} as is_copy
    from events join conversations on conversations.id = conversation_id
    where conversation_id = ${id} and seq between ${from} and ${through}`.execute(tx)
  return rows.map(({ isTheirs, isCopy, ...row }) => ({ event: toEvent(row), isTheirs, isCopy }))
}

/** The facts that the person has ever pinned in this conversation. */
export async function pinnedBy(tx: Sql, { id }: Ref, person: Ref): Promise<{ key: string; value: string }[]> {
  const { rows } = await sql<{ key: string; value: string }>`
    select data->>'key' as key, data->>'value' as value from events
    where conversation_id = ${id} and type = 'state.pinned' and ${isPerson(`data->'by'`, person)}`.execute(tx)
  return rows
}

/** Gives events new data under their old numbers, and empties the artifacts that went with them. */
export async function rewriteEvents(
  tx: Sql,
  conversation: ConversationRow,
  events: { seq: number; data: unknown }[],
  artifactIds: string[],
): Promise<void> {
  const { id } = conversation
  await sql`
    update events set data = given.data, size = octet_length(given.data::text)
    from jsonb_to_recordset(${toJson(events)}::jsonb) as given (seq integer, data jsonb)
    where conversation_id = ${id} and events.seq = given.seq and events.data <> given.data`.execute(tx)
  await sql`
    update artifacts set name = ${ERASED}, media_type = 'text/plain', bytes = 0, data = ''
    where conversation_id = ${id} and id = any(${artifactIds}::uuid[])`.execute(tx)
  await sql`update conversations set erasures = erasures + 1 where id = ${id}`.execute(tx)
  notifyChanged(tx, 'conversations', conversation)
}

/** A mark must stay, since others' prompts may still hold what it stands for. It keeps the sites and loses the pages. */
const markWithoutPages = sql`regexp_replace(mark::text, '"page:([^/"]*)[^"]*', '"site:\\1', 'g')::jsonb`

/** Blanks the person's turns with their actions, approvals and deliveries. In their private conversation, that is every turn. */
export async function blankTurns(tx: Sql, conversation: ConversationRow, person: Ref): Promise<void> {
  const { id, audience, openedBy } = conversation
  const isOwn = audience === privateTo(person.id)
  const here = sql`conversation_id = ${id}`
  const theirs = sql`(${isOwn} or ${isPerson('principal', person)})`
  const ofTheirTurns = sql`${here} and turn_id in (select id from turns where ${here} and ${theirs})`
  const statements = [
    sql`update turns set evidence = '[]', handoff = null, output_schema = null, mandate = mandate - 'call' - 'timezone',
      error = error || jsonb_build_object('detail', ${ERASED}::text) where ${here} and ${theirs}`,
    sql`update envelopes set digest = '',
      header = (header #- '{source,id}' #- '{mandate,call}' #- '{mandate,timezone}') || jsonb_build_object('conversation', jsonb_build_object('id', conversation_id))
      where ${ofTheirTurns}`,
    sql`update actions set arguments = null, input = '{}',
      resolution = resolution || jsonb_build_object('note', ${ERASED}::text) where ${ofTheirTurns}`,
    sql`update actions set mark = ${markWithoutPages} where ${here} and mark::text like '%"page:%'`,
    sql`update conversations set mark = ${markWithoutPages} where id = ${id}`,
    sql`update approvals set offer = null, reason = null, why = ${ERASED} where ${ofTheirTurns}`,
    sql`delete from grants where ${here} and ${theirs}`,
    sql`delete from signals where ${here} and (${isOwn} or ${isPerson(`maker->'principal'`, person)})`,
    // Edits are left to be sent: an edit has no text of its own, and removes the person's input from an approval's card.
    sql`update deliveries set text = '', parts = null, files = '{}', error = null, draft = draft || '{"text": ""}',
      status = case when status in ('pending', 'dead') then 'void' else status end,
      node_id = case when status = 'pending' then null else node_id end, ended_at = coalesce(ended_at, now())
      where turn_id in (select id from turns where ${here} and ${theirs}) and edits is null`,
    sql`update conversations set title = null where id = ${id} and ${isOwn || openedBy === privateTo(person.id)}`,
    // The key changes, so that a later message to the same thread starts a new conversation.
    sql`update conversations set thread = null, key = id::text, archived = true where id = ${id} and ${isOwn}`,
  ]
  for (const statement of statements) await statement.execute(tx)
}
