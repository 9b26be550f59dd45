import { runSql } from '../rig/postgres.ts'

/** Repeats the only turn of a conversation, with its events, until at least so many events are added. */
export function lengthen(databaseUrl: string, conversationId: string, events: number) {
  return runSql(
    databaseUrl,
    `with copies as materialized (
      select gen_random_uuid() as turn_id, n * last_seq as shift
      from turnkeep.conversations, generate_series(1, $2 / last_seq + 1) as n where id = $1
    ), turns as (
      insert into turnkeep.turns
      select (jsonb_populate_record(turns, jsonb_build_object(
        'id', turn_id, 'first_seq', first_seq + shift, 'reply_seq', reply_seq + shift))).*
      from turnkeep.turns, copies where conversation_id = $1
    ), events as (
      insert into turnkeep.events
      select (jsonb_populate_record(events, jsonb_build_object('turn_id', copies.turn_id, 'seq', seq + shift))).*
      from turnkeep.events, copies where conversation_id = $1
    )
    update turnkeep.conversations set last_seq = last_seq + (select max(shift) from copies) where id = $1`,
    [conversationId, events],
  )
}
