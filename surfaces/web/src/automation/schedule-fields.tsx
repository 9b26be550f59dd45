/** The parts of a schedule's form. */
import type { ReactNode } from 'react'
import { useRead } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import type { Draft } from '../ui/draft.ts'
import { Field, Input, Select, Textarea } from '../ui/fields.tsx'
import { describeCron, READERS_ZONE } from './labels.tsx'
import type { ScheduleValues, Workflow } from './schedule-values.ts'

const words = t.automation
const ZONES = ['UTC', ...Intl.supportedValuesOf('timeZone')]

interface Props {
  draft: Draft<ScheduleValues>
  workspace: string
}

/** The words for each value. */
export function Options({ of }: { of: Record<string, string> }): ReactNode {
  return Object.entries(of).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ))
}

/** With the one that is chosen, even if it is no longer on offer. */
function Names({ of, chosen }: { of: string[]; chosen: string }): ReactNode {
  return [...new Set([...of, chosen])].filter(Boolean).map((name) => <option key={name}>{name}</option>)
}

function WorkflowInputs({
  draft: { values, set },
  workflow,
}: Pick<Props, 'draft'> & { workflow: Workflow }): ReactNode {
  return Object.entries(workflow.inputs).map(([name, { type, description, required }]) => {
    const control = {
      required,
      value: new Map(Object.entries(values.inputs)).get(name) ?? '',
      onChange: (event: { target: { value: string } }) =>
        set({ inputs: { ...values.inputs, [name]: event.target.value } }),
    }
    return (
      <Field key={name} label={name} hint={description}>
        {type === 'boolean' ? (
          <Select {...control}>
            <Options of={{ '': required ? '' : words.byDefault, true: words.yes, false: words.no }} />
          </Select>
        ) : (
          <Input
            {...control}
            {...(type === 'number' && { type, step: 'any' })}
            placeholder={required ? '' : words.byDefault}
          />
        )}
      </Field>
    )
  })
}

export function JobFields({ draft, workspace, workflows }: Props & { workflows: Workflow[] }): ReactNode {
  const { values, bind, set } = draft
  const agents = useRead('agents.list', { workspace }).data?.items ?? []
  const workflow = workflows.find(({ name }) => name === values.workflow)
  const agent = values.agent || (agents.find((each) => each.default) ?? agents[0])?.name || ''
  return (
    <>
      {(workflows.length > 0 || values.workflow) && (
        <Field label={words.does} hint={workflow?.description}>
          <Select
            value={values.workflow}
            onChange={(event) => set({ workflow: event.target.value, inputs: {} })}
          >
            <option value="">{words.givesPrompt}</option>
            {workflows.map(({ name }) => (
              <option key={name} value={name}>
                {words.startsWorkflow(name)}
              </option>
            ))}
          </Select>
        </Field>
      )}
      {workflow && <WorkflowInputs draft={draft} workflow={workflow} />}
      {!values.workflow && (
        <>
          <Field label={words.agent}>
            <Select {...bind('agent')} value={agent}>
              <Names of={agents.map(({ name }) => name)} chosen={agent} />
            </Select>
          </Field>
          <Field label={words.prompt}>
            <Textarea required rows={6} {...bind('prompt')} />
          </Field>
        </>
      )}
    </>
  )
}

export function WhenFields({ draft: { values, bind } }: Pick<Props, 'draft'>): ReactNode {
  return (
    <>
      <Field label={words.repeats}>
        <Select {...bind('kind')}>
          <Options of={words.kinds} />
        </Select>
      </Field>
      {values.kind === 'cron' && (
        <>
          <Field label={words.cron} hint={describeCron(values.cron) ?? words.cronHint}>
            <Input required spellCheck={false} className="font-mono" {...bind('cron')} />
          </Field>
          <Field label={words.timezone}>
            <Select {...bind('timezone')}>
              <Names of={[READERS_ZONE, ...ZONES]} chosen={values.timezone} />
            </Select>
          </Field>
        </>
      )}
      {values.kind === 'every' && (
        <Field label={words.interval} hint={words.intervalHint}>
          <Input required {...bind('every')} />
        </Field>
      )}
      {values.kind === 'at' && (
        <Field label={words.time} hint={words.inZone(READERS_ZONE)}>
          <Input required type="datetime-local" {...bind('at')} />
        </Field>
      )}
    </>
  )
}

export function ReachFields({ draft: { values, bind }, workspace }: Props): ReactNode {
  const surfaces = useRead('surfaces.list', { workspace }).data?.items ?? []
  return (
    <>
      {!values.workflow && (
        <Field label={words.deliver}>
          <Select {...bind('surface')}>
            <option value="">{words.transcriptOnly}</option>
            <Names of={surfaces.map(({ name }) => name)} chosen={values.surface} />
          </Select>
        </Field>
      )}
      {!values.workflow && values.surface && (
        <Field label={words.address} hint={words.addressHint}>
          <Input {...bind('address')} />
        </Field>
      )}
      <Field label={words.tools} hint={words.toolsHint}>
        <Input spellCheck={false} {...bind('tools')} />
      </Field>
    </>
  )
}

export function PolicyFields({ draft: { bind } }: Pick<Props, 'draft'>): ReactNode {
  return (
    <>
      <Field label={words.missed}>
        <Select {...bind('missed')}>
          <Options of={words.missedPolicies} />
        </Select>
      </Field>
      <Field label={words.overlap}>
        <Select {...bind('overlap')}>
          <Options of={words.overlapPolicies} />
        </Select>
      </Field>
      <Field label={words.maxFailures}>
        <Input required type="number" min={1} max={1000} {...bind('maxFailures')} />
      </Field>
    </>
  )
}
