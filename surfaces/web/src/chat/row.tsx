import { describePrincipal, type TranscriptEvent } from '@turnkeep/contracts'
import { ArrowRightLeft, CircleAlert, CircleStop, Info, LoaderCircle, Pause, RotateCw } from 'lucide-react'
import type { ReactNode } from 'react'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { CopyButton } from '../ui/copy.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Time } from '../ui/time.tsx'
import { ApprovalRow, QuestionRow, ToolLine } from './activity.tsx'
import { ConnectionRow } from './connection.tsx'
import { OutgoingMessage, SentMessage } from './messages.tsx'
import type { OpenTurn, Row } from './rows.ts'
import type { Outgoing } from './sending.ts'

/** The transcript's rows, and those that it does not hold yet. */
export type ShownRow =
  | Row
  | { key: string; kind: 'writing'; text: string }
  | { key: string; kind: 'outgoing'; message: Outgoing }
  | { key: string; kind: 'status'; turn: OpenTurn }

const NOTE = 'wrap-anywhere flex min-h-7 items-center gap-2 text-soft'

/** Without `at`, it is still being written. */
function Reply({ text, at }: { text: string; at?: string }): ReactNode {
  return (
    <article aria-label={t.chat.reply} aria-busy={!at} className="pt-2">
      <Markdown text={text} />
      <div className="flex h-7 items-center gap-1 text-soft text-xs">
        {at ? <Time at={at} as="clock" /> : <LoaderCircle className="size-3.5 motion-safe:animate-spin" />}
        {at && <CopyButton text={text} className="[&_svg]:size-3.5" />}
      </div>
    </article>
  )
}

interface EndingProps {
  event: TranscriptEvent<'turn.failed' | 'turn.cancelled'>
  canRetry: boolean
}

function Ending({ event, canRetry }: EndingProps): ReactNode {
  const retry = useWrite('turns.retry')
  const { turnId: id } = event
  return (
    <div className={`${NOTE} py-2`}>
      {event.type === 'turn.failed' ? (
        <>
          <CircleAlert className="text-bad" />
          <p>
            <span className="font-medium text-bad">{t.chat.failed}</span> {event.data.error.detail}
          </p>
        </>
      ) : (
        <>
          <CircleStop /> {t.chat.cancelled[event.data.reason](describePrincipal(event.data.by))}
        </>
      )}
      {canRetry && id && (
        <Button small icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate({ id })}>
          {t.chat.retry}
        </Button>
      )}
    </div>
  )
}

export const describeTurn = ({ status, waitingFor }: OpenTurn): string =>
  waitingFor ? t.chat.waiting[waitingFor] : status === 'running' ? t.chat.working : t.chat.starting

export interface RowViewProps {
  row: ShownRow
  workspace: string | undefined
  canRetry: boolean
  onAnswer: ((text: string) => void) | undefined
}

export function RowView({ row, workspace, canRetry, onAnswer }: RowViewProps): ReactNode {
  switch (row.kind) {
    case 'message':
      return <SentMessage message={row.message} />
    case 'outgoing':
      return <OutgoingMessage message={row.message} />
    case 'reply':
      return <Reply text={row.text} at={row.at} />
    case 'writing':
      return <Reply text={row.text} />
    case 'aside':
      return (
        <div className="py-2">
          <Markdown text={row.text} />
        </div>
      )
    case 'tool':
      return <ToolLine call={row.call} />
    case 'approval':
      return <ApprovalRow request={row.request} />
    case 'connection':
      return <ConnectionRow ask={row.ask} workspace={workspace} />
    case 'question':
      return <QuestionRow question={row.question} onAnswer={onAnswer} />
    case 'ending':
      return <Ending event={row.event} canRetry={canRetry} />
    case 'event':
      if (row.event.type === 'action.resolved') {
        const { tool, status, by } = row.event.data
        return (
          <p className={NOTE}>
            <Info /> {t.chat.resolved(tool, status, by !== null)}
          </p>
        )
      }
      return row.event.type === 'notice' ? (
        <p className={NOTE}>
          <Info /> {row.event.data.text}
        </p>
      ) : (
        <p className={NOTE}>
          <ArrowRightLeft /> {t.chat.handoff(row.event.data.from, row.event.data.to)}
        </p>
      )
    case 'status':
      return (
        <p className={`${NOTE} py-2`}>
          {row.turn.waitingFor ? <Pause /> : <LoaderCircle className="motion-safe:animate-spin" />}
          {describeTurn(row.turn)}
        </p>
      )
  }
}
