/** Erases a person's data from what belongs to no conversation: queued jobs, the board and other records. */
import { ERASED, privateTo } from '@turnkeep/contracts'
import { type RawBuilder, sql } from 'kysely'
import { notifyChanged } from '../changes.ts'
import { isPerson } from '../queries/disabling.ts'
import type { PersonRow } from '../queries/people.ts'
import type { Ref, Sql } from '../tables.ts'

async function runAll(tx: Sql, statements: RawBuilder<unknown>[]): Promise<void> {
  for (const statement of statements) await statement.execute(tx)
}

/** Deletes the jobs that would send a message for the person. Jobs that report an outcome stay, without their text. */
export function blankJobs(tx: Sql, person: Ref): Promise<void> {
  const payload = `data->'payload'`
  const ofTheirTurn = (path: string): RawBuilder<unknown> => sql`exists (
    select from turns where turns.id = (${sql.raw(`${payload}#>>'{${path}}'`)})::uuid and ${isPerson('principal', person)})`
  const here = sql`name = 'errands' and data->>'workspaceId' = ${person.workspaceId}`
  return runAll(tx, [
    sql`delete from turnkeep_queue.job where ${here} and (${isPerson(`${payload}->'sender'`, person)}
      or ${isPerson(`${payload}#>'{envelope,sender}'`, person)} or ${ofTheirTurn('event,turnId')})`,
    sql`update turnkeep_queue.job set data = jsonb_set(data, '{payload,text}', to_jsonb(${ERASED}::text), false)
      where ${here} and (${ofTheirTurn('turnId')} or ${ofTheirTurn('parent,turnId')})`,
  ])
}

/** The caller must have locked the board. What others wrote in a shared item stays, except where it quotes earlier wording. */
export async function blankWork(tx: Sql, person: Ref): Promise<void> {
  const { workspaceId } = person
  const here = sql`workspace_id = ${workspaceId}`
  const byThem = isPerson('actor', person)
  const madeByThem = isPerson(`maker->'principal'`, person)
  const own = sql`select id from work_items where ${here} and audience = ${privateTo(person.id)}`
  const changed = (what: string): RawBuilder<unknown> =>
    sql`select item_id from work_changes where ${here} and ${byThem} and what ~ ${what}`
  const theirTasks = sql`${here} and (item_id in (${own}) or ${madeByThem})`
  await runAll(tx, [
    sql`update work_items set title = ${ERASED}, description = '', owner = ${ERASED}, inputs = '{}', key = null,
      criteria = array(select ${ERASED}::text from unnest(criteria))
      where id in (${own}) or id in (${changed('^item[.](created|updated)$')})`,
    sql`update work_items set closing = null where id in (${own}) or id in (${changed('^item[.](done|failed|cancelled)$')})`,
    sql`update work_items set pins = (
        select coalesce(jsonb_object_agg(pin.key, pin.value), '{}') from jsonb_each(pins) as pin
        where audience <> ${privateTo(person.id)} and not exists (
          select from work_changes where item_id = work_items.id and seq = (pin.value->>'version')::integer and ${byThem}))
      where id in (${own}) or id in (${changed('^value')})`,
    sql`update work_tasks set title = ${ERASED}, description = '', reason = null, maker = maker #- '{mandate,call}',
      output = case when output is not null then ${ERASED} end where ${theirTasks}`,
    ...['work_items', 'work_tasks', 'signals'].map(
      (table) =>
        sql`update ${sql.table(table)} set maker = maker #- '{mandate,timezone}' where ${here} and ${madeByThem}`,
    ),
    sql`update work_tasks set output = ${ERASED} where output is not null
      and (item_id, key) in (select item_id, task from work_changes where ${here} and ${byThem} and what = 'task.done')`,
    sql`update work_tasks set reason = null
      where (item_id, key, reason) in (select item_id, task, detail from work_changes where ${here} and ${byThem})`,
    sql`update work_changes set detail = '', record = case
        when record ? 'decision' then jsonb_build_object('decision', ${ERASED}::text, 'reason', ${ERASED}::text)
        when record is not null then jsonb_build_object('name', ${ERASED}::text, 'text', ${ERASED}::text) end
      where ${here} and (${byThem} or item_id in (${own})
        or what like '%.updated' and item_id in (${changed('')})
        or actor is null and (item_id, task) in (select item_id, key from work_tasks where ${theirTasks}))`,
  ])
  notifyChanged(tx, 'work', { workspaceId })
}

/** Erases the person's names outside principals, their claims and time zone, the reasons that they gave, and their calls to executors. */
export async function blankRecords(tx: Sql, person: PersonRow): Promise<void> {
  const { id, workspaceId, identities } = person
  const here = sql`workspace_id = ${workspaceId}`
  const subjects = sql`any(${identities.map(({ user }) => user)}::text[])`
  const tokens = sql`select id::text from tokens where ${here} and ${isPerson('principal', person)}`
  await runAll(tx, [
    sql`delete from schedules where ${here} and (${isPerson('principal', person)} or audience = ${privateTo(id)})`,
    sql`delete from person_timezones where person_id = ${id}`,
    sql`update approvals set reason = null where ${here} and ${isPerson('decided_by', person)} and reason is not null`,
    sql`update actions set resolution = resolution || jsonb_build_object('note', ${ERASED}::text)
      where ${here} and resolution is not null and ${isPerson(`resolution->'by'`, person)}`,
    sql`update paused_agents set reason = ${ERASED} where ${here} and ${isPerson('paused_by', person)}`,
    sql`update tokens set name = ${ERASED}, claims = null where id::text in (${tokens})`,
    sql`update audit set detail = detail - 'name' - 'user' where ${here}
      and (target = ${id} or target in (${tokens}) or what like 'pairing.%' and detail->>'user' = ${subjects})`,
    sql`update audit set detail = detail - 'reason' where ${here} and ${isPerson('actor', person)} and detail ? 'reason'`,
    sql`update deliveries set recipient = null where ${here} and recipient = ${subjects}`,
    // Approvals' cards and reminders, and links to connect, in their DM, whose address and key hold their user id.
    sql`delete from deliveries where ${here} and (approval_id is not null or kind = 'connection')
      and address = any(${identities.map(({ user }) => `@${user}`)}::text[])`,
    // Their turns are cancelled, so these are left only where a runtime died.
    sql`delete from executor_calls where ${here} and ${isPerson(`request#>'{context,principal}'`, person)}`,
    sql`delete from slow_events where ${here} and sender = ${subjects}`,
    sql`delete from pairings where ${here} and subject = ${subjects}`,
  ])
  for (const topic of ['schedules', 'tokens', 'audit'] as const) notifyChanged(tx, topic, { workspaceId })
}
