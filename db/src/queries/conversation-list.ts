import type { Audience, List, TurnStatus } from '@turnkeep/contracts'
import { type Expression, type SqlBool, sql } from 'kysely'
import type { Sql } from '../tables.ts'
import type { Visibility } from '../visibility.ts'
import { visibleRows } from '../visibility.ts'
import type { ConversationRow } from './conversations.ts'
import { type Paging, page } from './page.ts'

export interface ConversationFilter {
  q: string | undefined
  archived: boolean
  agent: string | undefined
  surface: string | undefined
  thread: string | undefined
  audience: Audience | undefined
  /** Any of these principal ids. */
  openedBy: string[] | undefined
  parentId: string | null | undefined
}

export const OPENING_LENGTH = 200

/**
 * Searches by substring, because some languages, such as Chinese, mark no word boundaries. `offset 0` keeps the scan
 * to one conversation at a time.
 */
function containsText(q: string, readable: Visibility): Expression<SqlBool> {
  return sql`(strpos(lower(concat_ws(' ', title, thread)), lower(${q})) > 0 or ${visibleRows(readable, 'conversations')} and exists (
    select from turnkeep.events
    where conversation_id = conversations.id and type in ('message.user', 'message.assistant')
      and strpos(lower(data->>'text'), lower(${q})) > 0
    offset 0))`
}

/** Lists what is within `visibility`. Messages are shown and searched only within `readable`. */
export function listConversations(
  db: Sql,
  { visibility, readable }: Record<'visibility' | 'readable', Visibility>,
  { q, openedBy, ...equal }: ConversationFilter,
  paging: Paging,
): Promise<List<ConversationRow & { opening: string | null; status: TurnStatus | null }>> {
  const opening = sql<string | null>`(
    select left(data->>'text', ${OPENING_LENGTH}) from turnkeep.events
    where conversation_id = conversations.id and type = 'message.user' and ${visibleRows(readable, 'conversations')}
    order by seq limit 1)`
  const status = sql<TurnStatus | null>`(
    select status from turnkeep.turns where conversation_id = conversations.id and ended_at is null
    order by first_seq limit 1)`
  const query = db
    .selectFrom('conversations')
    .selectAll()
    .select([opening.as('opening'), status.as('status')])
    .where(visibleRows(visibility, 'conversations'))
    .where(sql<SqlBool>`not expired`)
    .where((where) => where.and(equal))
    .$if(openedBy !== undefined, (query) => query.where('openedBy', 'in', openedBy ?? []))
  return page(
    q === undefined ? query : query.where(containsText(q, readable)),
    ['conversations', 'updatedAt'],
    paging,
  )
}
