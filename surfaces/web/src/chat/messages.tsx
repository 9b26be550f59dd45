/** What people send: in the transcript, in the queue, or still on its way. */
import { actsAs, describePrincipal, mayControl } from '@turnkeep/contracts'
import { Clock, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { useWrite } from '../api/hooks.ts'
import { useMay, useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { Scroller } from '../ui/page.tsx'
import { Time } from '../ui/time.tsx'
import { Artifacts, FileChip } from './files.tsx'
import { Quoted } from './quoted.tsx'
import type { Message } from './rows.ts'
import { forget, type Outgoing, sendAgain, takeBack } from './sending.ts'

function Bubble({
  text,
  files,
  quoted,
  isDropped = false,
  children,
}: {
  text: string
  files: ReactNode
  quoted?: ReactNode
  isDropped?: boolean
  children: ReactNode
}): ReactNode {
  return (
    <article className="ml-auto flex max-w-[85%] flex-col items-end gap-1 pt-3 pb-1">
      {quoted}
      <div className="flex max-w-full flex-wrap justify-end gap-1.5 empty:hidden">{files}</div>
      {text && (
        <p
          dir="auto"
          className={`wrap-anywhere whitespace-pre-wrap rounded-xl bg-hover px-3.5 py-2 text-base ${isDropped ? 'text-soft line-through' : ''}`}
        >
          {text}
        </p>
      )}
      <div className="flex flex-wrap items-center justify-end gap-1.5 text-soft text-xs">{children}</div>
    </article>
  )
}

export function SentMessage({ message: { data, at, dropped } }: { message: Message }): ReactNode {
  const isMine = actsAs(useMe().principal, data.sender)
  const from = data.source ? t.chat.from(data.source) : !isMine && describePrincipal(data.sender)
  return (
    <Bubble
      text={data.text}
      files={<Artifacts files={data.attachments} />}
      quoted={!dropped && <Quoted messages={data.quoted} />}
      isDropped={dropped !== undefined}
    >
      {from && <bdi>{from} ·</bdi>}
      {dropped && <span>{t.chat.dropped[dropped]} ·</span>}
      {!dropped && data.replaces !== undefined && <span>{t.chat.changed} ·</span>}
      <Time at={at} as="clock" />
    </Bubble>
  )
}

export function OutgoingMessage({ message }: { message: Outgoing }): ReactNode {
  return (
    <Bubble text={message.text} files={message.files.map((file) => <FileChip key={file.id} file={file} />)}>
      {message.problem ? (
        <>
          <p role="alert" className="wrap-anywhere basis-full text-right text-bad">
            {t.chat.notSent} {message.problem}
          </p>
          <Button small onClick={() => sendAgain(message)}>
            {t.ui.retry}
          </Button>
          <Button small onClick={() => takeBack(message)}>
            {t.chat.edit}
          </Button>
          <Button small onClick={() => forget(message)}>
            {t.chat.discard}
          </Button>
        </>
      ) : (
        t.chat.sending
      )}
    </Bubble>
  )
}

/** Messages that share a turn are withdrawn together, so they share a line of the queue. */
export function Queue({ messages }: { messages: Message[] }): ReactNode {
  const { principal } = useMe()
  const mayCancel = useMay('turns.cancel')
  const cancel = useWrite('turns.cancel')
  if (messages.length === 0) return null
  const firsts = messages.filter(({ turnId }, index) => turnId !== messages[index - 1]?.turnId)
  return (
    <Scroller label={t.chat.queue} className="mx-2 max-h-36 rounded-t-lg border border-b-0 bg-sunken">
      {firsts.map(({ seq, turnId, data }) => (
        <div key={seq} className="flex items-start gap-2 py-0.5 pr-1 pl-3 not-first:border-t">
          <span className="flex h-7 shrink-0 items-center gap-1.5 text-soft text-xs">
            <Clock className="size-3.5" /> {t.chat.queued}
          </span>
          <ul className="min-w-0 flex-1 leading-7">
            {messages
              .filter((message) => message.turnId === turnId)
              .map(({ seq, data: { text, attachments } }) => (
                <li key={seq} className="truncate">
                  {text || attachments?.map(({ name }) => name).join(', ')}
                </li>
              ))}
          </ul>
          {turnId && mayCancel && mayControl(principal, data.sender) && (
            <IconButton
              small
              icon={X}
              label={t.chat.withdraw}
              onClick={() => cancel.mutate({ id: turnId })}
            />
          )}
        </div>
      ))}
    </Scroller>
  )
}
