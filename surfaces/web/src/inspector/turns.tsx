import type { TurnOutline } from '@turnkeep/contracts'
import { MessageSquare } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link, Outlet, useOutletContext, useParams } from 'react-router'
import { useList } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Empty, Loaded, More } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { useConversation } from './conversation.tsx'
import { describeSpent, StatusBadge } from './labels.tsx'
import { conversationPath } from './paths.ts'

/** For the views below `TurnsView`: the turn in the URL, or else the newest. */
export const useTurnId = (): string => useOutletContext<string>()

function TurnLink({ turn, current }: { turn: TurnOutline; current: boolean }): ReactNode {
  return (
    <Link
      to={conversationPath(turn.conversationId, turn.id)}
      aria-current={current || undefined}
      className="flex flex-col gap-0.5 rounded-md px-2.5 py-2 -outline-offset-2 hover:bg-sunken aria-[current]:bg-hover"
    >
      <span className="flex items-center justify-between gap-2">
        <span className="truncate font-medium">{turn.opening || t.inspector.noText}</span>
        {turn.status !== 'completed' && <StatusBadge status={turn.status} />}
      </span>
      <span className="flex justify-between gap-2 text-soft text-xs tabular-nums">
        <Time at={turn.createdAt} as="clock" />
        {turn.spent.calls > 0 && <span className="truncate">{describeSpent(turn.spent)}</span>}
      </span>
    </Link>
  )
}

/** Only the newest turns are read, so a conversation's length does not slow it. */
export function TurnsView(): ReactNode {
  const list = useList('conversations.outline', { id: useConversation().id, limit: 30 })
  const shown = useParams().turnId ?? list.data?.[0]?.id
  return (
    <Loaded query={list}>
      {(turns) =>
        shown ? (
          <div className="flex min-h-0 flex-1 max-md:flex-col">
            <nav
              aria-label={t.inspector.turns}
              className="shrink-0 overflow-y-auto p-2 max-md:max-h-36 max-md:border-b md:w-72 md:border-r"
            >
              {turns.map((turn) => (
                <TurnLink key={turn.id} turn={turn} current={turn.id === shown} />
              ))}
              <More list={list} />
            </nav>
            <Outlet key={shown} context={shown} />
          </div>
        ) : (
          <Empty icon={MessageSquare} title={t.inspector.noTurns} hint={t.inspector.noTurnsHint} />
        )
      }
    </Loaded>
  )
}
