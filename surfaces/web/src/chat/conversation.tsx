/** One conversation, or the start of one. It stays mounted when that begins, so that typing goes on. */
import { actsAs, mayControl, principalId, type QueueMode } from '@turnkeep/contracts'
import { MessageSquare } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import { useList, useRead, useWrite } from '../api/hooks.ts'
import { useMay, useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { ButtonLink } from '../ui/button.tsx'
import { Select } from '../ui/fields.tsx'
import { Empty, Failure, isNotFound, Loading } from '../ui/states.tsx'
import { Composer } from './composer.tsx'
import type { Draft } from './draft.ts'
import { Header } from './header.tsx'
import { Queue } from './messages.tsx'
import { useOutgoing, usePlace } from './outgoing.ts'
import { describeTurn, RowView, type ShownRow } from './row.tsx'
import { type Row, replyKey, rowsOf } from './rows.ts'
import { COLUMN, Scroll } from './scroll.tsx'
import { type Outgoing, send } from './sending.ts'
import { type Transcript, useTranscript } from './transcript.ts'

function withPresent(
  rows: Row[],
  { turns: [live], provisional }: Transcript,
  outgoing: Outgoing[],
): ShownRow[] {
  const shown: ShownRow[] = [...rows]
  const last = rows.at(-1)
  const isSelfEvident =
    (last?.kind === 'tool' && last.call.status === 'running') ||
    (last?.kind === 'approval' && !last.request.closed) ||
    (last?.kind === 'connection' && !last.ask.outcome)
  if (provisional && provisional.turnId === live?.id)
    shown.push({ key: replyKey(live.id), kind: 'writing', text: provisional.text })
  else if (live && !isSelfEvident) shown.push({ key: 'status', kind: 'status', turn: live })
  for (const message of outgoing) shown.push({ key: message.id, kind: 'outgoing', message })
  return shown
}

export function ConversationView(): ReactNode {
  const { principal, workspace } = useMe()
  const maySend = useMay('messages.send')
  const place = usePlace(`${workspace}/${principalId(principal)}`)
  const id = place.conversationId
  const conversation = useRead('conversations.get', id === undefined ? null : { id })
  const agents = useList('agents.list', {}).data ?? []
  const [chosen, choose] = useState<string>()
  const agent = id === undefined ? (chosen ?? agents[0]?.name) : conversation.data?.agent
  const cancel = useWrite('turns.cancel')

  const transcript = useTranscript(id)
  const [live] = transcript.turns
  const { rows, queued } = useMemo(() => rowsOf(transcript.events, live?.id), [transcript.events, live?.id])
  const outgoing = useOutgoing(place, transcript.events)
  const shown = withPresent(rows, transcript, outgoing)

  const isMine = (sender = live?.principal): boolean =>
    maySend && sender !== undefined && actsAs(principal, sender)
  const isAsked = live?.waitingFor === 'answer' && isMine()
  const lastSender = rows.findLast((row) => row.kind === 'message')?.message.data.sender
  const last = shown.at(-1)
  const onSend = (draft: Draft, mode?: QueueMode): void => send(place, draft, { mode, agent })
  const isGone = isNotFound(transcript.error)

  function body(): ReactNode {
    if (isGone || (transcript.error && !transcript.isReady))
      return <Failure error={transcript.error} retry={transcript.retry} />
    if (id === undefined && shown.length === 0) {
      const words = maySend ? { title: t.chat.welcome(agent), hint: t.chat.welcomeHint } : t.chat.forViewers
      return (
        <Empty icon={MessageSquare} {...words}>
          {!maySend && <ButtonLink to="/conversations">{t.inspector.title}</ButtonLink>}
        </Empty>
      )
    }
    if (!transcript.isReady && outgoing.length === 0) return <Loading />
    return (
      <Scroll key={id} transcript={transcript} rows={shown}>
        {(row) => (
          <RowView
            row={row}
            workspace={conversation.data?.workspace}
            canRetry={row === last && isMine(lastSender)}
            onAnswer={isAsked && outgoing.length === 0 ? (text) => onSend({ text, files: [] }) : undefined}
          />
        )}
      </Scroll>
    )
  }

  return (
    <div className="flex min-w-0 flex-1 flex-col">
      <Header isNew={id === undefined} conversation={conversation.data} />
      {body()}
      <p role="status" className="sr-only">
        {live ? describeTurn(live) : last?.kind === 'reply' && t.chat.replied}
      </p>
      {!isGone && (
        <div className={`${COLUMN} pb-4 max-sm:px-2 max-sm:pb-2`}>
          {transcript.isReady && transcript.error ? (
            <Failure error={transcript.error} retry={transcript.retry} />
          ) : null}
          <Queue messages={queued} />
          {maySend && (
            <Composer
              place={place}
              placeholder={isAsked ? t.chat.answer : live ? t.chat.queueOrSteer : t.chat.write(agent)}
              canSteer={isMine() && !isAsked}
              onSend={onSend}
              onStop={
                live && mayControl(principal, live.principal)
                  ? () => cancel.mutate({ id: live.id })
                  : undefined
              }
            >
              {id === undefined && agents.length > 1 && (
                <Select
                  aria-label={t.chat.agent}
                  value={agent}
                  onChange={({ target }) => choose(target.value)}
                >
                  {agents.map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
                </Select>
              )}
            </Composer>
          )}
        </div>
      )}
    </div>
  )
}
