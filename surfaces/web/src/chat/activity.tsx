/** What an agent does between a message and its reply. */
import { MessageCircleQuestion, ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { Decision, describeVerdict, TimeLeft } from '../approvals/decision.tsx'
import { OutcomeIcon } from '../approvals/outcome.tsx'
import { formatDuration } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Code, Json } from '../ui/code.tsx'
import { FoldingRow } from '../ui/folding-row.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Loaded } from '../ui/states.tsx'
import { Artifacts } from './files.tsx'
import type { Question, Request, ToolCall } from './rows.ts'

const PREVIEW_LENGTH = 200

function CallDetails({ call: { actionId, result, resolution, child } }: { call: ToolCall }): ReactNode {
  const action = useRead('actions.get', { id: actionId })
  const isStaff = useMay('turns.timeline')
  return (
    <>
      <p className="text-soft text-xs">{t.approvals.arguments}</p>
      <Loaded query={action}>{({ input }) => <Json value={input} label={t.approvals.arguments} />}</Loaded>
      {result && (
        <>
          <p className="text-soft text-xs">{t.approvals.result}</p>
          <Code text={(resolution ?? result).text} label={t.approvals.result} wrap />
          <div className="flex flex-wrap gap-1.5 empty:hidden">
            <Artifacts files={result.artifacts} />
          </div>
        </>
      )}
      {isStaff && action.data?.status === 'unknown' && (
        <Link to={`/inbox/actions/${actionId}`} className="link">
          {t.chat.resolve}
        </Link>
      )}
      {isStaff && child && (
        <Link to={`/conversations/${child.conversationId}`} className="link">
          {t.chat.openChild(child.agent)}
        </Link>
      )}
    </>
  )
}

export function ToolLine({ call }: { call: ToolCall }): ReactNode {
  const { tool, status, startedAt, endedAt, result, resolution, child } = call
  const line = (
    <>
      <OutcomeIcon status={status} />
      <code className="max-w-1/2 shrink-0 truncate text-ink text-xs">{tool}</code>
      {child && <span>→ {child.agent}</span>}
      <span className={status === 'succeeded' ? 'sr-only' : ''}>{t.approvals.outcomes[status]}</span>
      <span className="min-w-0 flex-1 truncate text-xs">
        {!resolution && result?.text.slice(0, PREVIEW_LENGTH)}
      </span>
      {startedAt && endedAt && (
        <span className="text-xs tabular-nums">
          {formatDuration(Date.parse(endedAt) - Date.parse(startedAt))}
        </span>
      )}
    </>
  )
  return useMay('actions.get') ? (
    <FoldingRow look="aside" summary={line}>
      <CallDetails call={call} />
    </FoldingRow>
  ) : (
    <div className="flex h-7 items-center gap-2 whitespace-nowrap text-soft">{line}</div>
  )
}

function PendingApproval({ request }: { request: Request }): ReactNode {
  const approval = useRead('approvals.get', { id: request.approvalId })
  return (
    <section
      aria-label={t.approvals.needed}
      className="my-2 flex flex-col gap-3 rounded-lg border border-edge p-3"
    >
      <div className="flex flex-wrap items-center gap-x-2">
        <ShieldAlert className="text-warn" />
        <span className="font-medium">{t.approvals.needed}</span>
        <code className="wrap-anywhere text-xs">{request.tool}</code>
        <span className="ml-auto text-soft text-xs">
          <TimeLeft until={request.expiresAt} />
        </span>
        <p className="wrap-anywhere mt-1 basis-full text-soft">{approval.data?.why ?? request.why}</p>
      </div>
      <Json value={request.input} label={t.approvals.arguments} whole />
      <Loaded query={approval}>{(data) => data.status === 'pending' && <Decision approval={data} />}</Loaded>
    </section>
  )
}

export function ApprovalRow({ request }: { request: Request }): ReactNode {
  const { closed } = request
  if (!closed) return <PendingApproval request={request} />
  const line = (
    <>
      {closed.status === 'approved' ? <ShieldCheck /> : <ShieldX />}
      <code className="max-w-1/2 shrink-0 truncate text-ink text-xs">{request.tool}</code>
      <span className="truncate">{describeVerdict(closed.status, closed.by)}</span>
    </>
  )
  return (
    <FoldingRow look="aside" summary={line}>
      <p className="wrap-anywhere text-soft">{request.why}</p>
      <Json value={request.input} label={t.approvals.arguments} />
      {closed.reason && <p className="wrap-anywhere">{t.approvals.because(closed.reason)}</p>}
    </FoldingRow>
  )
}

export interface QuestionRowProps {
  question: Question
  /** Given if the reader's next message would be the answer. */
  onAnswer: ((text: string) => void) | undefined
}

export function QuestionRow({ question, onAnswer }: QuestionRowProps): ReactNode {
  return (
    <section aria-label={t.chat.question} className="my-2 flex gap-2 rounded-lg border p-3">
      <MessageCircleQuestion className="mt-0.5 text-accent" />
      <div className="flex min-w-0 flex-col gap-3">
        <Markdown text={question.text} />
        {question.isOpen && onAnswer && question.options.length > 0 && (
          <div className="flex flex-wrap gap-2">
            {[...new Set(question.options)].map((option) => (
              <Button key={option} title={option} className="max-w-full" onClick={() => onAnswer(option)}>
                <span className="truncate">{option}</span>
              </Button>
            ))}
          </div>
        )}
      </div>
    </section>
  )
}
