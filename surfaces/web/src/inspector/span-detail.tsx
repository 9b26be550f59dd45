/** What a row of the timeline unfolds to. */
import { describePrincipal, type Span, type ToolCall, type Turn } from '@turnkeep/contracts'
import { Eye, GitFork, Inbox } from 'lucide-react'
import type { ReactNode } from 'react'
import { useRead } from '../api/hooks.ts'
import { formatDollars, formatExactTime, formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { ButtonLink } from '../ui/button.tsx'
import { Code, Json } from '../ui/code.tsx'
import { Facts } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { StatusBadge } from './labels.tsx'
import { conversationPath } from './paths.ts'

const words = t.inspector

interface Props<Kind extends Span['kind'] = Span['kind']> {
  span: Extract<Span, { kind: Kind }>
  turn: Turn
}

function Captioned({ caption, children }: { caption: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <p className="text-soft text-xs">{caption}</p>
      {children}
    </div>
  )
}

/** A message's text and the calls in it, as the model reads or wrote them. */
export function RawMessage(props: { label: string; text: string; toolCalls?: ToolCall[] }): ReactNode {
  const calls = (props.toolCalls ?? []).map((call) => `${call.name}(${call.arguments})`)
  const text = [props.text, ...calls].filter(Boolean).join('\n\n')
  return (
    <Captioned caption={props.label}>
      <Code wrap text={text || words.noText} label={props.label} />
    </Captioned>
  )
}

/** A timeline names responses and results by their place in the transcript, since they can be large. */
function StoredText({ turn, seq, label }: { turn: Turn; seq: number; label: string }): ReactNode {
  const query = useRead(
    'conversations.events',
    { id: turn.conversationId, after: seq - 1, limit: 1 },
    { once: true },
  )
  return (
    <Loaded query={query}>
      {({ items: [event] }) =>
        (event?.type === 'model.response' || event?.type === 'tool.result') && (
          <RawMessage label={label} {...event.data} />
        )
      }
    </Loaded>
  )
}

function ModelDetail({ span: { call, responseSeq, startedAt, endedAt }, turn }: Props<'model'>): ReactNode {
  return (
    <>
      <Facts
        rows={[
          [words.started, formatExactTime(startedAt)],
          [words.tokensIn, formatNumber(call.inputTokens)],
          [words.cached, call.cacheReadTokens > 0 && formatNumber(call.cacheReadTokens)],
          [words.tokensOut, formatNumber(call.outputTokens)],
          [words.cost, call.cost !== null && formatDollars(call.cost)],
          [words.figures, words.callStatuses[call.status]],
        ]}
      />
      {responseSeq !== null && <StoredText turn={turn} seq={responseSeq} label={words.response} />}
      {responseSeq === null && endedAt && call.purpose === 'step' && (
        <p className="text-soft">{words.noResponse}</p>
      )}
      <ButtonLink
        small
        icon={Eye}
        className="self-start"
        to={`${conversationPath(turn.conversationId, turn.id)}/calls/${call.id}`}
      >
        {words.saw}
      </ButtonLink>
    </>
  )
}

function ToolDetail({ span: { action, startedAt }, turn }: Props<'tool'>): ReactNode {
  return (
    <>
      <Facts
        rows={[
          [words.status, <StatusBadge key="status" status={action.status} />],
          [words.started, formatExactTime(startedAt)],
          [words.effect, action.effect && words.effects[action.effect]],
          [words.tries, action.tries > 1 && action.tries],
          [words.approver, action.approver && describePrincipal(action.approver)],
          [words.resolution, action.resolution?.note],
        ]}
      />
      <Captioned caption={words.arguments}>
        <Json value={action.input} label={words.arguments} />
      </Captioned>
      {action.resultSeq !== null && <StoredText turn={turn} seq={action.resultSeq} label={words.result} />}
    </>
  )
}

function ApprovalDetail({ span }: Pick<Props<'approval'>, 'span'>): ReactNode {
  return (
    <>
      <Facts
        rows={[
          [words.status, <StatusBadge key="status" status={span.status} />],
          [words.rule, span.why],
          [words.decidedBy, span.by && describePrincipal(span.by)],
          [words.reason, span.reason],
        ]}
      />
      {span.status === 'pending' && (
        <ButtonLink small icon={Inbox} to="/inbox" className="self-start">
          {words.toInbox}
        </ButtonLink>
      )}
    </>
  )
}

function ConnectionDetail({ span }: Pick<Props<'connection'>, 'span'>): ReactNode {
  return (
    <Facts
      rows={[
        [words.status, <StatusBadge key="status" status={span.status} />],
        [t.connections.whose, span.isShared ? t.connections.shared : t.connections.senders],
        [words.rule, t.connections.reasons[span.why]],
      ]}
    />
  )
}

export function SpanDetail({ span, turn }: Props): ReactNode {
  if (span.kind === 'model') return <ModelDetail span={span} turn={turn} />
  if (span.kind === 'tool') return <ToolDetail span={span} turn={turn} />
  if (span.kind === 'approval') return <ApprovalDetail span={span} />
  if (span.kind === 'connection') return <ConnectionDetail span={span} />
  if (span.kind === 'diagnostic') return <Code wrap text={span.detail} label={span.code} />
  if (span.kind !== 'child') return null
  return (
    <ButtonLink
      small
      icon={GitFork}
      to={conversationPath(span.conversationId, span.turnId)}
      className="self-start"
    >
      {words.toChild}
    </ButtonLink>
  )
}
