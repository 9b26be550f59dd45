import { describePrincipal, type Schedule } from '@turnkeep/contracts'
import { Pause, Pencil, Play, Trash2, Zap } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useNavigate, useParams } from 'react-router'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { audienceOf } from '../inspector/labels.tsx'
import { t } from '../text/index.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Card, Facts, Page, Scroller, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { describeWhen, nameOf, ScheduleBadge } from './labels.tsx'
import { SCHEDULES } from './links.tsx'
import { ComingTimes } from './next-times.tsx'
import { Runs } from './runs.tsx'
import { ScheduleDialog } from './schedule-dialog.tsx'

const words = t.automation

const isFromConfig = ({ source }: Schedule): boolean => source === 'config' || source === 'heartbeat'

function ScheduleActions({ schedule }: { schedule: Schedule }): ReactNode {
  const { id, status } = schedule
  const navigate = useNavigate()
  const [dialog, setDialog] = useState<'edit' | 'delete'>()
  const run = useWrite('schedules.run')
  const toggle = useWrite(status === 'active' ? 'schedules.pause' : 'schedules.resume')
  const remove = useWrite('schedules.remove', { inlineError: true, onSuccess: () => navigate(SCHEDULES) })
  const onClose = (): void => setDialog(undefined)
  return (
    <>
      {status !== 'ended' && (
        <>
          <Button icon={Zap} busy={run.isPending} onClick={() => run.mutate({ id })}>
            {words.runNow}
          </Button>
          <Button
            icon={status === 'active' ? Pause : Play}
            busy={toggle.isPending}
            onClick={() => toggle.mutate({ id })}
          >
            {status === 'active' ? words.pause : words.resume}
          </Button>
        </>
      )}
      {status !== 'ended' && !isFromConfig(schedule) && (
        <Button icon={Pencil} onClick={() => setDialog('edit')}>
          {words.edit}
        </Button>
      )}
      {(status === 'ended' || !isFromConfig(schedule)) && (
        <IconButton icon={Trash2} label={words.delete} onClick={() => setDialog('delete')} />
      )}
      {dialog === 'edit' && <ScheduleDialog schedule={schedule} onClose={onClose} />}
      {dialog === 'delete' && (
        <FormDialog
          danger
          title={words.deleteSchedule}
          description={words.deleteHint}
          submit={words.delete}
          write={remove}
          onClose={onClose}
          onSubmit={() => remove.mutate({ id })}
        />
      )}
    </>
  )
}

function Settings({ schedule }: { schedule: Schedule }): ReactNode {
  const { timing, route, tools, workflow } = schedule
  const inputs = Object.entries(workflow?.inputs ?? {}).map(([name, value]) => `${name}: ${value}`)
  return (
    <Section title={words.settings} hint={isFromConfig(schedule) ? words.fromConfig : undefined}>
      {schedule.prompt && (
        <Scroller label={words.prompt} className="max-h-48 rounded-lg bg-sunken px-3 py-2">
          <p className="wrap-anywhere whitespace-pre-wrap">{schedule.prompt}</p>
        </Scroller>
      )}
      <Facts
        rows={[
          [words.when, describeWhen(timing)],
          [words.cron, 'cron' in timing && <code className="text-xs">{timing.cron}</code>],
          [words.workflow, workflow?.name],
          [words.inputs, inputs.join(' · ')],
          [words.agent, schedule.agent],
          [words.runsAs, describePrincipal(schedule.principal)],
          [t.inspector.audience, audienceOf(schedule.audience)],
          [
            words.deliver,
            !workflow && (route.outbox ? `${route.surface} ${route.address ?? ''}` : words.transcriptOnly),
          ],
          [words.tools, tools && (tools.join(', ') || words.noTools)],
          [words.missed, words.missedPolicies[schedule.missed]],
          [words.overlap, words.overlapPolicies[schedule.overlap]],
          [words.maxFailures, schedule.maxFailures],
          [words.source, words.sources[schedule.source]],
        ]}
      />
    </Section>
  )
}

export function SchedulePage(): ReactNode {
  const { id = '' } = useParams()
  const query = useRead('schedules.get', { id })
  const mayChange = useMay('schedules.update')
  return (
    <Page
      back={SCHEDULES}
      title={query.data ? nameOf(query.data) : words.schedule}
      detail={query.data && <ScheduleBadge schedule={query.data} />}
      actions={query.data && mayChange && <ScheduleActions schedule={query.data} />}
    >
      <Loaded query={query}>
        {(schedule) => (
          <>
            {schedule.reason && (
              <p className="wrap-anywhere rounded-md bg-warn-wash px-3 py-2 text-warn">{schedule.reason}</p>
            )}
            <div className="flex gap-6 max-md:flex-col md:items-start md:*:first:flex-1">
              <Settings schedule={schedule} />
              {schedule.nextAt && (
                <Card className="shrink-0 md:w-80">
                  <ComingTimes schedule={schedule} />
                </Card>
              )}
            </div>
            <Runs id={id} />
          </>
        )}
      </Loaded>
    </Page>
  )
}
