import { type Approval, describePrincipal } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useEvent } from '../api/event.ts'
import { useRead } from '../api/hooks.ts'
import { Decision, describeApprovers, describeVerdict, TimeLeft } from '../approvals/decision.tsx'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Json } from '../ui/code.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Facts, Scroller, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { Outcome, Resolution } from './action.tsx'
import { ConversationLink, Detail } from './detail.tsx'

function Quote({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <figure className="border-edge border-l-2 pl-3">
      <figcaption className="text-soft text-xs">{label}</figcaption>
      <Scroller label={label} className="max-h-40">
        {children}
      </Scroller>
    </figure>
  )
}

/** What led to the call. It is left out for someone who may decide but not read the conversation. */
function Why({ approval: { turnId, conversationId, createdAt } }: { approval: Approval }): ReactNode {
  const timeline = useRead('turns.timeline', { id: turnId }).data
  const step = timeline?.spans
    .filter((span) => span.kind === 'model')
    .findLast(({ responseSeq, startedAt }) => responseSeq !== null && startedAt <= createdAt)
  const response = useEvent(conversationId, step?.responseSeq)
  if (!timeline) return null
  return (
    <Section title={t.inbox.why}>
      <Quote label={t.inbox.request}>
        {timeline.messages.map(({ seq, text }) => (
          <p key={seq} className="wrap-anywhere whitespace-pre-wrap text-base">
            {text}
          </p>
        ))}
      </Quote>
      {response?.type === 'model.response' && response.data.text.trim() && (
        <Quote label={t.inbox.explanation}>
          <Markdown text={response.data.text} />
        </Quote>
      )}
    </Section>
  )
}

function View({ approval }: { approval: Approval }): ReactNode {
  const { status, requester, decidedBy, reason, actionId } = approval
  const isPending = status === 'pending'
  const action = useRead('actions.get', isPending ? null : { id: actionId }).data
  const where = (
    <>
      {approval.surface} · <ConversationLink id={approval.conversationId} />
    </>
  )
  return (
    <Detail
      title={approval.tool}
      status={
        <Badge tone={isPending ? 'warn' : status === 'approved' ? 'accent' : 'neutral'}>
          {t.approvals.statuses[status]}
        </Badge>
      }
      buttons={
        isPending ? (
          <Decision approval={approval} withKeys />
        ) : (
          action?.status === 'unknown' && <Resolution id={actionId} />
        )
      }
    >
      {action && <Outcome action={action} />}
      <Facts
        rows={[
          [t.inbox.decision, !isPending && describeVerdict(status, decidedBy)],
          [t.inbox.reason, reason],
          [t.inbox.askedBy, `${describePrincipal(requester)} · ${t.ui.roles[requester.role]}`],
          [t.inbox.agent, approval.agent],
          [t.inbox.where, where],
          [t.inbox.when, <Time key="" at={approval.createdAt} as="date" />],
          [t.inbox.rule, approval.why],
          [t.inbox.approvers, describeApprovers(approval)],
          [t.inbox.timeLeft, isPending && <TimeLeft until={approval.expiresAt} />],
        ]}
      />
      <Section title={t.approvals.arguments}>
        <Json value={approval.input} label={t.approvals.arguments} whole />
      </Section>
      <Why approval={approval} />
    </Detail>
  )
}

export function ApprovalDetail({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useRead('approvals.get', { id })}>{(approval) => <View approval={approval} />}</Loaded>
  )
}
