/** Finds where an address was mentioned, to tell a link that the model was given from an address that it made up. */
import { sql } from 'kysely'
import type { Ref, Sql } from '../tables.ts'

/** How far back each transcript is searched, and how many of the mentions are read. */
const MAX_EVENTS = 2000
const MAX_MENTIONS = 40
/** A message can have megabytes. What a model wrote is read whole, or it could hide an address behind padding. */
const MAX_CHARACTERS = 100_000

export interface Mention {
  /** `sender` is a person, an application, a webhook or the config. `source` is a tool or a passage of knowledge. */
  by: 'sender' | 'source' | 'model'
  text: string
}

export interface MentionSearch {
  /** In lower case. A text's backslashes are ignored, and its escapes of `&` and `=` undone, as JSON and Markdown add them. */
  spellings: string[]
  /** Searched as well as the conversation itself and its children. */
  ancestorIds: string[]
  /** A regular expression for the names of the tools whose results can be a model's own words. */
  echoingTools: string
}

/**
 * The texts since `/new` that contain one of the spellings: those of senders first, and then the oldest first. A text
 * that a model may have written but did not write here, such as a child's task or a file, is left out.
 */
export async function findMentions(
  db: Sql,
  { id, workspaceId }: Ref,
  { spellings, ancestorIds, echoingTools }: MentionSearch,
): Promise<Mention[]> {
  const { rows } = await sql<Mention>`
    with recent as materialized (
      select events.*, case
        when type = 'model.response' then 'model'
        when type = 'context.added' then 'source'
        when type = 'tool.result' then
          case when data->>'status' = 'succeeded' and data->>'tool' !~ ${echoingTools} then 'source' end
        when not data ? 'source' or data->>'source' like 'webhook:%' then 'sender'
        -- Work that people or the config laid out can quote a model's reply, which matters if that model knew a secret.
        -- A heartbeat's message always can, as it has the last report.
        when data->>'source' in ('schedule', 'task') and exists (
          select from turnkeep.turns where turns.id = turn_id and not mandate ? 'hops'
            and mandate#>>'{origin,kind}' <> 'heartbeat' and coalesce(mandate#>'{mark,private}', '[]') = '[]') then 'sender'
        end as author
      from turnkeep.conversations
      join turnkeep.events on conversation_id = conversations.id and seq > greatest(fresh_after, last_seq - ${MAX_EVENTS})
      where conversations.workspace_id = ${workspaceId}
        and (conversations.id = any(${[id, ...ancestorIds]}::uuid[]) or parent_id = ${id})
        and type in ('message.user', 'model.response', 'tool.result', 'context.added')
    ), texts as (
      select at, seq, author, concat_ws(' ', data->>'text', data->'toolCalls', data->'context', data->'passages', (
        -- Quoted posts of bots are left out, as a model may have written them. Stored history has a thread's posts one to a line.
        select string_agg(regexp_replace(earlier #>> '{}', '^(you:|The bot) .*$', '', 'gn'), ' ')
        from jsonb_path_query(data, '$.history[*] ? (@.role == "user").text') as earlier),
        jsonb_path_query_array(data, '$.quoted[*] ? (!exists(@.bot)).text')) as text
      from recent where author is not null
      union all
      -- A page of an artifact counts as a source if the message or result that brought the artifact does.
      select page.at, page.seq, 'source', page.data->>'text' from recent as page
      join turnkeep.actions on actions.id = (page.data->>'actionId')::uuid
      where page.data->>'tool' = 'artifact_read' and exists (
        select from recent where author in ('sender', 'source')
          and coalesce(data->'artifacts', '[]') || coalesce(data->'attachments', '[]')
            || jsonb_build_array(data#>'{excerpt,artifact}') @> jsonb_build_array(jsonb_build_object('id', actions.input->'id')))
    )
    select author as by, case when author = 'model' then text else left(text, ${MAX_CHARACTERS}) end as text from texts
    where exists (
      select from unnest(${spellings}::text[]) as spelling where strpos(
        replace(replace(replace(lower(text), chr(92) || 'u0026', '&'), chr(92) || 'u003d', '='), chr(92), ''), spelling) > 0)
    order by author <> 'sender', at, seq limit ${MAX_MENTIONS}`.execute(db)
  return rows
}
