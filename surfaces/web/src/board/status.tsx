import type { TaskStatus, TaskSummary, WorkStatus, WorkSummary } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Badge, type Tone } from '../ui/badge.tsx'

const ITEM_TONES: Record<WorkStatus, Tone> = {
  open: 'info',
  blocked: 'warn',
  review: 'accent',
  done: 'good',
  failed: 'bad',
  cancelled: 'neutral',
}

const TASK_LOOKS: Record<TaskStatus, { tone: Tone; fill: string }> = {
  waiting: { tone: 'neutral', fill: 'bg-edge' },
  ready: { tone: 'accent', fill: 'bg-edge' },
  running: { tone: 'info', fill: 'bg-info' },
  blocked: { tone: 'warn', fill: 'bg-warn' },
  done: { tone: 'good', fill: 'bg-good' },
  failed: { tone: 'bad', fill: 'bg-bad' },
  cancelled: { tone: 'neutral', fill: 'bg-line' },
}

export const isOpen = ({ status }: TaskSummary): boolean => !['done', 'failed', 'cancelled'].includes(status)

export const isStuck = ({ status }: TaskSummary): boolean => status === 'failed' || status === 'blocked'

export const ownerOf = ({ owner }: WorkSummary): string => owner.replace(/^(user|service):/, '')

export function WorkBadge({ item: { status, held } }: { item: WorkSummary }): ReactNode {
  return <Badge tone={ITEM_TONES[status]}>{held ? t.board.held : t.board.statuses[status]}</Badge>
}

export function TaskBadge({ status }: { status: TaskStatus }): ReactNode {
  return <Badge tone={TASK_LOOKS[status].tone}>{t.board.taskStatuses[status]}</Badge>
}

/** A stripe for each task. */
export function Progress({ tasks }: { tasks: TaskSummary[] }): ReactNode {
  if (tasks.length === 0) return null
  const done = tasks.filter(({ status }) => status === 'done').length
  return (
    <span
      role="img"
      aria-label={t.board.progress(done, tasks.length)}
      className="flex shrink-0 items-center gap-1.5 tabular-nums"
    >
      <span className={clsx('flex h-1.5 w-12 overflow-hidden rounded-full', tasks.length <= 12 && 'gap-px')}>
        {tasks.map(({ key, status }) => (
          <span key={key} className={clsx('flex-1', TASK_LOOKS[status].fill)} />
        ))}
      </span>
      {done}/{tasks.length}
    </span>
  )
}
