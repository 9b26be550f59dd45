import type { ListedConversation } from '@turnkeep/contracts'
import { Archive, SquarePen } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { NavLink } from 'react-router'
import { useList } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { ButtonLink, IconButton } from '../ui/button.tsx'
import { SearchBox } from '../ui/fields.tsx'
import { Empty, Loaded, More } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'

function Summary({ conversation }: { conversation: ListedConversation }): ReactNode {
  const { title, opening, agent, status, updatedAt } = conversation
  return (
    <>
      <span className="block truncate font-medium">{title || opening || t.chat.untitled}</span>
      <span className="flex h-5 items-center gap-2 text-soft text-xs">
        <span className="mr-auto truncate">{agent}</span>
        {status === null ? (
          <Time at={updatedAt} />
        ) : status === 'waiting' ? (
          <Badge tone="warn">{t.chat.isWaiting}</Badge>
        ) : (
          <Badge tone="accent">{t.chat.isWorking}</Badge>
        )}
      </span>
    </>
  )
}

/** The reader's own conversations. The inspector has everyone's. */
export function ConversationList({ onNavigate }: { onNavigate?: () => void }): ReactNode {
  const [q, setQ] = useState('')
  const [archived, setArchived] = useState(false)
  const filter = { mine: true, surface: 'api', archived, q: q || undefined }
  const list = useList('conversations.list', filter, { keepPrevious: true })
  const empty = t.chat.empty[q ? 'search' : archived ? 'archive' : 'list']
  return (
    <nav aria-label={t.chat.conversations} className="flex h-full flex-col">
      <div className="flex h-12 shrink-0 items-center gap-1 border-b pr-2 pl-4">
        <h2 className="mr-auto font-semibold text-base">{archived ? t.chat.archived : t.chat.title}</h2>
        <IconButton
          icon={Archive}
          label={t.chat.showArchived}
          aria-pressed={archived}
          className="aria-pressed:bg-hover aria-pressed:text-ink"
          onClick={() => setArchived(!archived)}
        />
        <ButtonLink to="/chat" small icon={SquarePen} aria-label={t.chat.new} onClick={onNavigate}>
          {t.chat.newShort}
        </ButtonLink>
      </div>
      <SearchBox label={t.chat.search} onSearch={setQ} className="m-2" />
      <div className="flex min-h-0 flex-1 flex-col gap-0.5 overflow-y-auto px-2 pb-2">
        <Loaded query={list}>
          {(items) =>
            items.length === 0 ? (
              <Empty {...empty} />
            ) : (
              items.map((conversation) => (
                <NavLink
                  key={conversation.id}
                  to={`/chat/${conversation.id}`}
                  onClick={onNavigate}
                  className="rounded-md px-2 py-1.5 -outline-offset-2 hover:bg-sunken aria-[current]:bg-hover"
                >
                  <Summary conversation={conversation} />
                </NavLink>
              ))
            )
          }
        </Loaded>
        <More list={list} />
      </div>
    </nav>
  )
}
