import type { TranscriptEvent } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { Link, useSearchParams } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { ButtonLink } from '../ui/button.tsx'
import { Json } from '../ui/code.tsx'
import { FoldingRow } from '../ui/folding-row.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { useConversation } from './conversation.tsx'
import { Pane } from './pane.tsx'
import { conversationPath } from './paths.ts'

const words = t.inspector
const PAGE = 100

function gistOf({ type, data }: TranscriptEvent): string {
  if (type === 'model.response') return data.text || data.toolCalls.map(({ name }) => name).join(', ')
  if (type === 'turn.failed') return data.error.detail
  if (type === 'turn.started') return words.attempt(data.attempt)
  if (type === 'turn.requeued') return words.queue[data.reason]
  if (type === 'turn.waiting') return words.waits[data.for]
  if (type === 'state.pinned') return data.key
  if (type === 'approval.closed' || type === 'child.ended') return words.statuses[data.status]
  if (type === 'connection.requested') return `${data.source} · ${t.connections.reasons[data.why]}`
  if (type === 'connection.closed') return `${data.source} · ${words.statuses[data.status]}`
  if (type === 'child.started') return data.agent
  if ('text' in data) return data.text
  if ('tool' in data) return data.tool
  return 'detail' in data ? data.detail : ''
}

function EventRow({ event, conversationId }: { event: TranscriptEvent; conversationId: string }): ReactNode {
  const isChat = event.type.startsWith('message.')
  return (
    <FoldingRow
      summary={
        <>
          <span className="shrink-0 sm:w-10 text-right text-soft text-xs tabular-nums">{event.seq}</span>
          <code className={clsx('shrink-0 sm:w-36 text-xs', isChat ? 'text-accent' : 'text-soft')}>
            {event.type}
          </code>
          <span className={clsx('flex-1 truncate', !isChat && 'text-soft')}>
            {gistOf(event).slice(0, 200)}
          </span>
          <Time at={event.at} as="clock" className="text-soft text-xs max-sm:hidden" />
        </>
      }
    >
      <Json value={event} label={event.type} />
      {event.turnId && (
        <Link className="link self-start" to={conversationPath(conversationId, event.turnId)}>
          {words.openTurn}
        </Link>
      )}
    </FoldingRow>
  )
}

/** One page of events at a time, newest first. Each page has a URL. */
export function TranscriptView(): ReactNode {
  const { id, lastSeq } = useConversation()
  const asked = Number(useSearchParams()[0].get('before'))
  const before = Number.isInteger(asked) && asked > 1 && asked <= lastSeq ? asked : undefined
  const query = useRead('conversations.tail', { id, before, limit: PAGE })
  return (
    <Pane key={before} label={words.transcript}>
      <Loaded query={query}>
        {({ items, next }) => (
          <div className="flex flex-col gap-2">
            <div className="flex min-h-7 items-center gap-2">
              <p className="mr-auto text-soft">
                {words.range(items[0]?.seq ?? 0, items.at(-1)?.seq ?? 0, lastSeq)}
              </p>
              {before && (
                <ButtonLink small to={{ search: before + PAGE > lastSeq ? '' : `before=${before + PAGE}` }}>
                  {words.newer}
                </ButtonLink>
              )}
              {next && (
                <ButtonLink small to={{ search: `before=${next}` }}>
                  {words.older}
                </ButtonLink>
              )}
            </div>
            <ol className="divide-y overflow-hidden rounded-lg border">
              {items.toReversed().map((event) => (
                <li key={event.seq}>
                  <EventRow event={event} conversationId={id} />
                </li>
              ))}
            </ol>
          </div>
        )}
      </Loaded>
    </Pane>
  )
}
