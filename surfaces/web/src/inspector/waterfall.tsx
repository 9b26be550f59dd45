/** A turn's spans as bars on one axis of time. */
import type { Span, Turn } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import {
  CirclePause,
  GitFork,
  Hourglass,
  type LucideIcon,
  Play,
  Plug,
  ShieldCheck,
  Sparkles,
  TriangleAlert,
  Wrench,
} from 'lucide-react'
import type { ReactNode } from 'react'
import { formatCompact, formatDollars, formatDuration, markEstimate } from '../text/format.ts'
import { t } from '../text/index.ts'
import { FoldingRow } from '../ui/folding-row.tsx'
import { StatusBadge } from './labels.tsx'
import { SpanDetail } from './span-detail.tsx'

const words = t.inspector

const LOOKS: Record<Span['kind'], { icon: LucideIcon; bar: string }> = {
  queue: { icon: Hourglass, bar: 'bg-edge' },
  attempt: { icon: Play, bar: 'bg-soft' },
  wait: { icon: CirclePause, bar: 'bg-warn/40' },
  model: { icon: Sparkles, bar: 'bg-accent' },
  tool: { icon: Wrench, bar: 'bg-info' },
  approval: { icon: ShieldCheck, bar: 'bg-warn' },
  connection: { icon: Plug, bar: 'bg-warn' },
  child: { icon: GitFork, bar: 'bg-good' },
  diagnostic: { icon: TriangleAlert, bar: 'bg-bad' },
}

const NAME = 'flex min-w-0 flex-1 items-center gap-1.5 @xl:w-60 @xl:flex-none'
const TRACK = 'w-14 shrink-0 @xl:w-auto @xl:flex-1'
const FIGURE = 'w-16 shrink-0 whitespace-nowrap text-right text-soft text-xs tabular-nums'
const WIDE_FIGURE = `${FIGURE} @max-2xl:hidden`

function nameOf(span: Span): string {
  switch (span.kind) {
    case 'queue':
      return words.queue[span.reason ?? 'first']
    case 'attempt':
      return words.attempt(span.attempt)
    case 'wait':
      return words.waits[span.for]
    case 'model':
      return span.call.purpose === 'step'
        ? span.call.model
        : words.sideCalls[span.call.purpose](span.call.model)
    case 'tool':
      return span.action.tool
    case 'approval':
      return words.approvalOf(span.tool)
    case 'connection':
      return t.connections.spanOf(span.source)
    case 'child':
      return words.childOf(span.agent)
    case 'diagnostic':
      return span.code
  }
}

/** It stays the same while the turn goes on, so that a row that is open stays open. */
function keyOf(span: Span, index: number): string | number {
  if (span.kind === 'model') return span.call.id
  if (span.kind === 'tool') return span.action.id
  if (span.kind === 'approval') return span.approvalId
  return span.kind === 'child' ? span.conversationId : index
}

interface Axis {
  from: number
  to: number
}

function SpanRow({ span, turn, from, to }: Axis & { span: Span; turn: Turn }): ReactNode {
  const { icon: Icon, bar } = LOOKS[span.kind]
  const [start, end] = [Date.parse(span.startedAt), span.endedAt ? Date.parse(span.endedAt) : to]
  const place = (time: number): number => Math.min(1, Math.max(0, (time - from) / (to - from || 1))) * 100
  const status = span.kind === 'tool' ? span.action.status : 'status' in span ? span.status : undefined
  const call = span.kind === 'model' && span.call.status !== 'reserved' ? span.call : undefined
  const isPhase = span.kind === 'queue' || span.kind === 'attempt' || span.kind === 'wait'
  const cells = (
    <>
      <span className={clsx(NAME, isPhase ? 'text-soft' : 'font-medium')}>
        <Icon className={clsx('size-3.5', span.kind === 'diagnostic' ? 'text-bad' : 'text-soft')} />
        <span className="truncate" title={nameOf(span)}>
          {nameOf(span)}
        </span>
        {status &&
          status !== 'succeeded' &&
          status !== 'completed' &&
          status !== 'approved' &&
          status !== 'connected' && <StatusBadge status={status} />}
      </span>
      <span className={clsx(TRACK, 'relative h-2')}>
        <span
          className={clsx(
            'absolute inset-y-0 min-w-0.75 rounded-xs',
            status === 'failed' ? 'bg-bad' : bar,
            !span.endedAt && 'motion-safe:animate-pulse',
          )}
          style={{ left: `${place(start)}%`, width: `${place(end) - place(start)}%` }}
        />
      </span>
      <span className={WIDE_FIGURE}>
        {call &&
          markEstimate(formatCompact(call.inputTokens + call.outputTokens), call.status !== 'reported')}
      </span>
      <span className={WIDE_FIGURE}>
        {typeof call?.cost === 'number' && markEstimate(formatDollars(call.cost), call.status !== 'reported')}
      </span>
      <span className={FIGURE}>{span.kind !== 'diagnostic' && formatDuration(Math.max(0, end - start))}</span>
    </>
  )
  if (isPhase) return <div className="flex h-7 items-center gap-2 pr-2 pl-7.5">{cells}</div>
  return (
    <FoldingRow summary={cells}>
      <SpanDetail span={span} turn={turn} />
    </FoldingRow>
  )
}

export function Waterfall({ spans, turn, ...axis }: Axis & { spans: Span[]; turn: Turn }): ReactNode {
  return (
    <div className="@container overflow-hidden rounded-lg border">
      <div
        aria-hidden
        className="flex h-8 items-center gap-2 bg-sunken pr-2 pl-7.5 font-medium text-soft text-xs"
      >
        <span className={NAME}>{words.step}</span>
        <span className={TRACK} />
        <span className={WIDE_FIGURE}>{words.tokensHeader}</span>
        <span className={WIDE_FIGURE}>{words.cost}</span>
        <span className={FIGURE}>{words.duration}</span>
      </div>
      <ol>
        {spans.map((span, index) => (
          <li key={keyOf(span, index)} className="border-t">
            <SpanRow span={span} turn={turn} {...axis} />
          </li>
        ))}
      </ol>
    </div>
  )
}
