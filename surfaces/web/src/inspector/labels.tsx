/** How conversations, their statuses and their spending are worded. */
import { type Conversation, isPrivate, type MemoryAudience, type Spent } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { formatCompact, formatDollars, markEstimate } from '../text/format.ts'
import { t } from '../text/index.ts'
import { wordFor } from '../text/language.ts'
import { Badge, type Tone } from '../ui/badge.tsx'

type Status = keyof typeof t.inspector.statuses

const TONES: Partial<Record<Status, Tone>> = {
  running: 'info',
  waiting: 'warn',
  pending: 'warn',
  unknown: 'warn',
  missed: 'warn',
  completed: 'good',
  succeeded: 'good',
  approved: 'good',
  connected: 'good',
  declined: 'bad',
  failed: 'bad',
  denied: 'bad',
  timeout: 'bad',
}

/** For a turn, an action, an approval, a request to connect, a child or a schedule's run. */
export function StatusBadge({ status }: { status: Status }): ReactNode {
  return <Badge tone={TONES[status]}>{t.inspector.statuses[status]}</Badge>
}

export function titleOf({
  title,
  opening,
  thread,
  audience,
}: Conversation & { opening?: string | null }): string {
  // A list withholds the opening of someone else's private conversation.
  return title || opening || (isPrivate(audience) ? t.inspector.private : thread || t.inspector.untitled)
}

export const surfaceOf = (surface: string): string => wordFor(t.inspector.surfaces, surface)

export function audienceOf(audience: MemoryAudience): string {
  return wordFor(t.inspector.audiences, audience.replace(/:.*/s, ''))
}

export function describeSpent({
  estimatedTokens,
  inputTokens,
  outputTokens,
  cost,
}: Pick<Spent, 'inputTokens' | 'outputTokens' | 'estimatedTokens' | 'cost'>): string {
  const tokens = t.inspector.tokens(formatCompact(inputTokens + outputTokens))
  return markEstimate(cost === null ? tokens : `${tokens} · ${formatDollars(cost)}`, estimatedTokens > 0)
}
