import type { Task, WorkItem } from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { useRead, useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { FormDialog } from '../ui/dialog.tsx'
import { type Draft, useDraft } from '../ui/draft.ts'
import { Checkbox, Field, Input, Select, Textarea } from '../ui/fields.tsx'
import { useVersion } from './version.ts'

const words = t.board

export type NewStatus = keyof typeof words.taskChanges

interface Props {
  item: WorkItem
  onClose: () => void
}

type Values = Record<'title' | 'description' | 'agent', string> & { dependsOn: string[] }

function TaskFields({
  item,
  ownKey,
  draft,
}: {
  item: WorkItem
  ownKey?: string
  draft: Draft<Values>
}): ReactNode {
  const { values, bind, set } = draft
  const agents = useRead('agents.list', { workspace: item.workspace }).data?.items ?? []
  const others = item.tasks.filter(({ key }) => key !== ownKey)
  const toggle = (key: string, on: boolean): void =>
    set({ dependsOn: on ? [...values.dependsOn, key] : values.dependsOn.filter((other) => other !== key) })
  return (
    <>
      <Field label={words.name}>
        <Input required maxLength={200} {...bind('title')} />
      </Field>
      <Field label={words.description}>
        <Textarea rows={4} {...bind('description')} />
      </Field>
      <Field label={words.doneBy} hint={words.agentHint}>
        <Select {...bind('agent')}>
          <option value="">{words.byHand}</option>
          {agents.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </Field>
      {others.length > 0 && (
        <fieldset className="flex flex-col gap-1.5">
          <legend className="mb-1.5 font-medium">{words.needs}</legend>
          {others.map(({ key, title }) => (
            <Checkbox
              key={key}
              label={title}
              checked={values.dependsOn.includes(key)}
              onChange={(on) => toggle(key, on)}
            />
          ))}
        </fieldset>
      )}
    </>
  )
}

/** The title's first Latin words, or "task", with a number if that is taken. */
function keyFor(title: string, tasks: Task[]): string {
  const stem =
    title
      .toLowerCase()
      .match(/[a-z][a-z0-9]{0,15}/g)
      ?.slice(0, 3)
      .join('-') ?? 'task'
  let key = stem
  for (let number = 2; tasks.some((task) => task.key === key); number++) key = `${stem}-${number}`
  return key
}

export function NewTaskDialog({ item, onClose }: Props): ReactNode {
  const draft = useDraft<Values>({ title: '', description: '', agent: '', dependsOn: [] })
  const write = useWrite('tasks.add', { inlineError: true, onSuccess: onClose })
  const { values } = draft
  const task = { ...values, key: keyFor(values.title, item.tasks), agent: values.agent || undefined }
  return (
    <FormDialog
      title={words.addTask}
      submit={words.addTask}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id: item.id, tasks: [task] })}
    >
      <TaskFields item={item} draft={draft} />
    </FormDialog>
  )
}

export function EditTaskDialog({ item, task, onClose }: Props & { task: Task }): ReactNode {
  const { key, title, description, dependsOn } = task
  const draft = useDraft<Values>({ title, description, dependsOn, agent: task.agent ?? '' })
  const update = useWrite('tasks.update', { inlineError: true, onSuccess: onClose })
  const { version, write } = useVersion(task.version, update)
  function save(): void {
    const changes = draft.changes((values) => ({ ...values, agent: values.agent || null }))
    // The server lets someone else's task be reworded only whole.
    const { values } = draft
    const text = ('title' in changes || 'description' in changes) && {
      title: values.title,
      description: values.description,
    }
    if (Object.keys(changes).length === 0) onClose()
    else update.mutate({ id: item.id, key, version, ...changes, ...text })
  }
  return (
    <FormDialog
      title={words.editTask}
      description={words.editTaskHint}
      submit={t.ui.save}
      write={write}
      onClose={onClose}
      onSubmit={save}
    >
      <TaskFields item={item} ownKey={key} draft={draft} />
    </FormDialog>
  )
}

export function TaskStatusDialog(props: Props & { task: Task; status: NewStatus; label: string }): ReactNode {
  const { item, task, status, label, onClose } = props
  const [text, setText] = useState('')
  const update = useWrite('tasks.update', { inlineError: true, onSuccess: onClose })
  const { version, write } = useVersion(task.version, update)
  const note = text.trim() ? { [status === 'done' ? 'output' : 'reason']: text } : {}
  return (
    <FormDialog
      title={task.title}
      description={
        status === 'done' ? words.doneIsFinal : task.status === 'running' ? words.stopsRun : undefined
      }
      submit={label}
      danger={status === 'cancelled'}
      write={write}
      onClose={onClose}
      onSubmit={() => update.mutate({ id: item.id, key: task.key, version, status, ...note })}
    >
      {status !== 'ready' && (
        <Field label={status === 'done' ? words.output : words.reason}>
          <Textarea value={text} onChange={(event) => setText(event.target.value)} />
        </Field>
      )}
    </FormDialog>
  )
}
