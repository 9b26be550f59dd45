import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { useRead, useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { Facts } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { Detail, ForOperators } from './detail.tsx'
import { nameOf } from './entries.tsx'

const TONES = { active: 'good', paused: 'warn', ended: 'neutral' } as const

export function ScheduleDetail({ id }: { id: string }): ReactNode {
  const resume = useWrite('schedules.resume')
  const buttons = (
    <ForOperators>
      <Button variant="primary" busy={resume.isPending} onClick={() => resume.mutate({ id })}>
        {t.inbox.resume}
      </Button>
    </ForOperators>
  )
  return (
    <Loaded query={useRead('schedules.get', { id })}>
      {(schedule) => (
        <Detail
          title={nameOf(schedule)}
          status={<Badge tone={TONES[schedule.status]}>{t.inbox.scheduleStatuses[schedule.status]}</Badge>}
          hint={schedule.status === 'paused' && t.inbox.pausedHint}
          buttons={schedule.status === 'paused' && buttons}
        >
          <Facts
            rows={[
              [t.inbox.reason, schedule.reason],
              [t.inbox.agent, schedule.agent],
              [t.inbox.prompt, schedule.prompt],
              [t.inbox.nextRun, schedule.nextAt && <Time at={schedule.nextAt} as="date" />],
            ]}
          />
          <Link to={`/automation/schedules/${id}`} className="link self-start">
            {t.inbox.openSchedule}
          </Link>
        </Detail>
      )}
    </Loaded>
  )
}
