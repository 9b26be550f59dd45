import type { UseInfiniteQueryResult } from '@tanstack/react-query'
import { API_PREFIX, type ConversationState } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { BASE_PATH } from '../api/base-path.ts'
import { useList, useRead } from '../api/hooks.ts'
import { WorkBadge } from '../board/status.tsx'
import { formatBytes, formatExactTime } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Card, Facts, Section } from '../ui/page.tsx'
import { Loaded, More } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { useConversation } from './conversation.tsx'
import { audienceOf, surfaceOf } from './labels.tsx'
import { Pane } from './pane.tsx'
import { PinnedFacts } from './pins.tsx'

const words = t.inspector

function Summary({ checkpoint }: Pick<ConversationState, 'checkpoint'>): ReactNode {
  return (
    <Section
      title={words.summary}
      hint={checkpoint ? words.summaryThrough(checkpoint.through) : words.noSummary}
    >
      {checkpoint && (
        <Card>{checkpoint.summary ? <Markdown text={checkpoint.summary} /> : words.restarted}</Card>
      )}
    </Section>
  )
}

interface HeldProps<Item> {
  title: string
  list: UseInfiniteQueryResult<Item[]>
  children: (item: Item) => ReactNode
}

/** Something that most conversations have none of, and then it is left out. */
function Held<Item extends { id: string }>({ title, list, children }: HeldProps<Item>): ReactNode {
  if (!list.error && !list.data?.length) return null
  return (
    <Section title={title}>
      <Loaded query={list}>
        {(items) => (
          <ul className="divide-y rounded-lg border">
            {items.map((item) => (
              <li key={item.id} className="wrap-anywhere flex items-center justify-between gap-3 px-3 py-2">
                {children(item)}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <More list={list} />
    </Section>
  )
}

export function StateView(): ReactNode {
  const { id, agent, surface, thread, audience, createdAt } = useConversation()
  const state = useRead('state.get', { id })
  const work = useList('work.list', { conversationId: id })
  const signals = useList('signals.list', { id })
  const files = useList('artifacts.list', { id })
  return (
    <Pane label={words.state}>
      <Loaded query={state}>
        {({ checkpoint, pins }) => (
          <>
            <Summary checkpoint={checkpoint} />
            <PinnedFacts id={id} pins={pins} />
          </>
        )}
      </Loaded>
      <Held title={words.work} list={work}>
        {(item) => (
          <>
            <Link className="link" to={`/board/${item.id}`}>
              {item.title}
            </Link>
            <WorkBadge item={item} />
          </>
        )}
      </Held>
      <Held title={words.signals} list={signals}>
        {(signal) => (
          <>
            <span className="flex-1">{signal.note}</span>
            <span className="text-soft">{signal.at ? <Time at={signal.at} /> : words.signalOnChange}</span>
            <Badge>{words.signalStates[signal.state]}</Badge>
          </>
        )}
      </Held>
      <Held title={words.files} list={files}>
        {(file) => (
          <>
            <a
              className="link"
              download={file.name}
              href={`${BASE_PATH}${API_PREFIX}/artifacts/${file.id}/content`}
            >
              {file.name}
            </a>
            <span className="shrink-0 text-soft">{formatBytes(file.bytes)}</span>
          </>
        )}
      </Held>
      <Section title={words.details}>
        <Facts
          rows={[
            [words.agent, agent],
            [words.surface, surfaceOf(surface)],
            [words.audience, audienceOf(audience)],
            [words.thread, thread],
            [words.created, formatExactTime(createdAt)],
            [words.id, id],
          ]}
        />
      </Section>
    </Pane>
  )
}
