import type { Schedule } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useNavigate } from 'react-router'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { FormDialog } from '../ui/dialog.tsx'
import { useDraft } from '../ui/draft.ts'
import { Field, Input } from '../ui/fields.tsx'
import { FoldingRow } from '../ui/folding-row.tsx'
import { SCHEDULES } from './links.tsx'
import { ComingTimes, NextTimes } from './next-times.tsx'
import { JobFields, PolicyFields, ReachFields, WhenFields } from './schedule-fields.tsx'
import { NEW_SCHEDULE, requestOf, valuesOf, whenOf } from './schedule-values.ts'

const words = t.automation

/** Edits the schedule, or without one makes a new one. */
export function ScheduleDialog({
  schedule,
  onClose,
}: {
  schedule?: Schedule
  onClose: () => void
}): ReactNode {
  const navigate = useNavigate()
  const me = useMe()
  const workspace = schedule?.workspace ?? me.workspace
  const workflows = useRead('workflows.list', { workspace }).data?.items ?? []
  const draft = useDraft(schedule ? valuesOf(schedule) : NEW_SCHEDULE)
  const create = useWrite('schedules.create', {
    inlineError: true,
    onSuccess: ({ id }) => navigate(`${SCHEDULES}/${id}`),
  })
  const update = useWrite('schedules.update', { inlineError: true, onSuccess: onClose })
  const changes = draft.changes((values) => requestOf(values, workflows))
  const isAgentMade = schedule?.source === 'tool'

  function save(): void {
    const { when, job, ...rest } = schedule ? changes : requestOf(draft.values, workflows)
    const fields = { ...rest, ...when, ...job }
    const { name, deliver, tools } = fields
    if (!schedule)
      create.mutate({
        ...fields,
        name: name ?? undefined,
        deliver: deliver ?? undefined,
        tools: tools ?? undefined,
      })
    else if (Object.keys(fields).length > 0) update.mutate({ id: schedule.id, ...fields })
    else onClose()
  }

  return (
    <FormDialog
      wide
      title={schedule ? words.editSchedule : words.newSchedule}
      description={isAgentMade ? words.agentMadeHint : schedule ? words.editHint : words.createHint}
      submit={schedule ? t.ui.save : words.create}
      write={schedule ? update : create}
      onClose={onClose}
      onSubmit={save}
    >
      <div className="grid grid-cols-1 gap-x-6 gap-y-4 sm:grid-cols-2">
        <div className="flex flex-col gap-4">
          <Field label={words.name} hint={words.nameHint}>
            <Input maxLength={256} {...draft.bind('name')} />
          </Field>
          {!isAgentMade && <JobFields draft={draft} workspace={workspace} workflows={workflows} />}
        </div>
        <div className="flex flex-col gap-4">
          <WhenFields draft={draft} />
          <div className="min-h-48 rounded-lg bg-sunken p-3">
            {schedule?.nextAt && !('when' in changes) ? (
              <ComingTimes schedule={schedule} />
            ) : (
              <NextTimes when={whenOf(draft.values)} />
            )}
          </div>
        </div>
      </div>
      <div className="overflow-hidden rounded-lg border">
        <FoldingRow summary={<span className="font-medium">{words.options}</span>}>
          <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
            {!isAgentMade && <ReachFields draft={draft} workspace={workspace} />}
            <PolicyFields draft={draft} />
          </div>
        </FoldingRow>
      </div>
    </FormDialog>
  )
}
