import type { ScheduleRun } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useList } from '../api/hooks.ts'
import { StatusBadge } from '../inspector/labels.tsx'
import { formatDuration } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Section } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { OutcomeLink } from './links.tsx'

const words = t.automation

const COLUMNS: Column<ScheduleRun>[] = [
  { header: words.due, cell: ({ dueAt }) => <Time at={dueAt} as="clock" /> },
  {
    header: words.status,
    className: 'w-full',
    cell: ({ status, manual, times, detail }) => (
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <StatusBadge status={status} />
        {manual && <Badge>{words.manual}</Badge>}
        {times > 1 && <Badge>{words.times(times)}</Badge>}
        {detail && <span className="wrap-anywhere text-soft">{detail}</span>}
      </div>
    ),
  },
  {
    header: words.duration,
    right: true,
    wideOnly: true,
    className: 'whitespace-nowrap text-soft',
    cell: ({ createdAt, endedAt, turnId, itemId }) =>
      endedAt && (turnId ?? itemId) && formatDuration(Date.parse(endedAt) - Date.parse(createdAt)),
  },
  { header: words.outcome, right: true, cell: (run) => <OutcomeLink of={run} /> },
]

export function Runs({ id }: { id: string }): ReactNode {
  const list = useList('schedules.history', { id, limit: 25 })
  return (
    <Section title={words.runs}>
      <PagedTable
        label={words.runs}
        columns={COLUMNS}
        list={list}
        keyOf={(run) => run.id}
        empty={<Empty title={words.noRuns} hint={words.noRunsHint} />}
      />
    </Section>
  )
}
