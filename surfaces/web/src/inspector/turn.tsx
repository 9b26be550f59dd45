import { describePrincipal, hasEnded, type Timeline, type Turn } from '@turnkeep/contracts'
import { Square } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Link } from 'react-router'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { formatDollars, formatDuration, formatExactTime, formatNumber, markEstimate } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Code } from '../ui/code.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { FoldingRow } from '../ui/folding-row.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Card, Scroller, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { useNow } from '../ui/time.tsx'
import { describeSpent, StatusBadge } from './labels.tsx'
import { Pane } from './pane.tsx'
import { conversationPath } from './paths.ts'
import { useTurnId } from './turns.tsx'
import { Waterfall } from './waterfall.tsx'

const words = t.inspector

function CancelTurn({ turn }: { turn: Turn }): ReactNode {
  const [asking, setAsking] = useState(false)
  const cancel = useWrite('turns.cancel', { inlineError: true, onSuccess: () => setAsking(false) })
  if (!useMay('turns.cancel') || hasEnded(turn.status)) return null
  return (
    <>
      <Button small variant="danger" icon={Square} className="ml-auto" onClick={() => setAsking(true)}>
        {words.cancelTurn}
      </Button>
      {asking && (
        <FormDialog
          danger
          title={words.cancelTurn}
          description={words.cancelTurnHint}
          submit={words.cancelTurn}
          write={cancel}
          onSubmit={() => cancel.mutate({ id: turn.id })}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  )
}

function Figures({ timeline: { spent, spentForIt }, ms }: { timeline: Timeline; ms: number }): ReactNode {
  const noCost = spent.calls > 0 ? words.noPrice : '–'
  const marked = (figure: string): string => markEstimate(figure, spent.estimatedTokens > 0)
  const figures = [
    [words.duration, formatDuration(ms)],
    [words.modelCalls, formatNumber(spent.calls)],
    [words.tokensIn, marked(formatNumber(spent.inputTokens))],
    [words.tokensOut, marked(formatNumber(spent.outputTokens))],
    [words.cost, spent.cost === null ? noCost : marked(formatDollars(spent.cost))],
  ]
  return (
    <Card className="flex flex-col gap-2 py-3">
      <dl className="grid grid-cols-3 gap-3 sm:grid-cols-5">
        {figures.map(([label, value]) => (
          <div key={label}>
            <dt className="text-soft text-xs">{label}</dt>
            <dd className="font-semibold text-base tabular-nums">{value}</dd>
          </div>
        ))}
      </dl>
      {spent.estimatedTokens > 0 && (
        <p className="text-soft text-xs">{t.overview.spend.estimated(formatNumber(spent.estimatedTokens))}</p>
      )}
      {spentForIt.calls > 0 && (
        <p className="text-soft text-xs">{words.spentForIt(describeSpent(spentForIt))}</p>
      )}
    </Card>
  )
}

function TurnDetail({ timeline }: { timeline: Timeline }): ReactNode {
  const { turn, messages, spans } = timeline
  const now = useNow(turn.endedAt ? 3_600_000 : 1000)
  const from = Date.parse(turn.createdAt)
  // The reader's clock may be behind the server's.
  const lastKnown = Math.max(from, ...spans.map((span) => Date.parse(span.endedAt ?? span.startedAt)))
  const to = turn.endedAt ? Date.parse(turn.endedAt) : Math.max(now, lastKnown)
  return (
    <>
      <div className="flex flex-col gap-3">
        <div className="flex min-h-7 flex-wrap items-center gap-2 text-soft">
          <StatusBadge status={turn.status} />
          {turn.waitingFor && <span className="text-ink">{words.waits[turn.waitingFor]}</span>}
          <span className="wrap-anywhere">
            {describePrincipal(turn.principal)} · {formatExactTime(turn.createdAt)}
          </span>
          <CancelTurn turn={turn} />
        </div>
        {turn.error && (
          <p className="wrap-anywhere rounded-md bg-bad-wash px-3 py-2 text-bad">
            {turn.error.detail} <code className="text-xs">({turn.error.code})</code>
          </p>
        )}
        {turn.mergedInto && (
          <Link className="link self-start" to={conversationPath(turn.conversationId, turn.mergedInto)}>
            {words.mergedInto}
          </Link>
        )}
        <Figures timeline={timeline} ms={to - from} />
      </div>
      <Section title={words.input}>
        {messages.map(({ seq, sender, text, dropped }) => (
          <Scroller key={seq} label={words.input} className="max-h-48 rounded-lg bg-sunken px-3 py-2">
            {messages.length > 1 && <p className="text-soft text-xs">{describePrincipal(sender)}</p>}
            {dropped && <p className="text-soft text-xs">{t.chat.dropped[dropped]}</p>}
            <p className={`wrap-anywhere whitespace-pre-wrap ${dropped ? 'text-soft line-through' : ''}`}>
              {text || words.noText}
            </p>
          </Scroller>
        ))}
      </Section>
      <Section title={words.timeline}>
        <Waterfall turn={turn} spans={spans} from={from} to={to} />
      </Section>
      {turn.reply && (
        <Section title={words.reply}>
          <Markdown text={turn.reply} />
        </Section>
      )}
      {turn.evidence.length > 0 && (
        <Section title={words.evidence}>
          <div className="divide-y overflow-hidden rounded-lg border">
            {turn.evidence.map(({ id, collection, document, text }) => (
              <FoldingRow
                key={id}
                summary={<span className="truncate">{`${collection} / ${document}`}</span>}
              >
                <Code wrap text={text} label={document} />
              </FoldingRow>
            ))}
          </div>
        </Section>
      )}
    </>
  )
}

export function TurnView(): ReactNode {
  const query = useRead('turns.timeline', { id: useTurnId() })
  return (
    <Pane label={words.turn}>
      <Loaded query={query}>{(timeline) => <TurnDetail timeline={timeline} />}</Loaded>
    </Pane>
  )
}
