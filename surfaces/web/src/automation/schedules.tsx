import type { Schedule } from '@turnkeep/contracts'
import { CalendarClock, Plus } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useList } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Page } from '../ui/page.tsx'
import { RowLink } from '../ui/row-link.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { describeWhen, nameOf, ScheduleBadge } from './labels.tsx'
import { AutomationTabs, SCHEDULES } from './links.tsx'
import { ScheduleDialog } from './schedule-dialog.tsx'

const words = t.automation

const COLUMNS: Column<Schedule>[] = [
  {
    header: words.schedule,
    className: 'w-full max-w-0',
    cell: (schedule) => (
      <>
        <RowLink to={`${SCHEDULES}/${schedule.id}`} className="block truncate">
          {nameOf(schedule)}
        </RowLink>
        <p className="truncate text-soft text-xs">{describeWhen(schedule.timing)}</p>
      </>
    ),
  },
  {
    header: words.agent,
    wideOnly: true,
    className: 'whitespace-nowrap text-soft',
    cell: ({ agent }) => agent,
  },
  { header: words.status, cell: (schedule) => <ScheduleBadge schedule={schedule} /> },
  {
    header: words.next,
    right: true,
    wideOnly: true,
    className: 'text-soft',
    cell: ({ nextAt }) => nextAt && <Time at={nextAt} as="clock" />,
  },
]

export function ScheduleList(): ReactNode {
  const list = useList('schedules.list', {})
  const [creating, setCreating] = useState(false)
  return (
    <Page
      title={words.title}
      toolbar={<AutomationTabs />}
      actions={
        useMay('schedules.create') && (
          <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
            {words.newSchedule}
          </Button>
        )
      }
    >
      <PagedTable
        label={words.schedules}
        columns={COLUMNS}
        list={list}
        keyOf={({ id }) => id}
        empty={<Empty icon={CalendarClock} title={words.noSchedules} hint={words.noSchedulesHint} />}
      />
      {creating && <ScheduleDialog onClose={() => setCreating(false)} />}
    </Page>
  )
}
