import type { NewItem, WorkItem } from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { useNavigate } from 'react-router'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { FormDialog } from '../ui/dialog.tsx'
import { type Draft, useDraft } from '../ui/draft.ts'
import { Checkbox, Field, Input, Textarea } from '../ui/fields.tsx'
import { useVersion } from './version.ts'

const words = t.board

type Values = Record<'title' | 'description' | 'criteria' | 'owner', string>

const requestOf = ({ title, description, criteria, owner }: Values): Omit<NewItem, 'tasks'> => ({
  title,
  description,
  criteria: criteria.split('\n').filter((line) => line.trim()),
  owner: owner.trim() || undefined,
})

function ItemFields({ draft: { bind }, isNew }: { draft: Draft<Values>; isNew?: boolean }): ReactNode {
  return (
    <>
      <Field label={words.name}>
        <Input required maxLength={200} {...bind('title')} />
      </Field>
      <Field label={words.description}>
        <Textarea rows={4} {...bind('description')} />
      </Field>
      <Field label={words.criteria} hint={words.criteriaHint}>
        <Textarea {...bind('criteria')} />
      </Field>
      <Field label={words.owner} hint={isNew && words.ownerHint}>
        <Input required={!isNew} maxLength={200} {...bind('owner')} />
      </Field>
    </>
  )
}

export function NewItemDialog({ onClose }: { onClose: () => void }): ReactNode {
  const navigate = useNavigate()
  const draft = useDraft({ title: '', description: '', criteria: '', owner: '' })
  const [shared, setShared] = useState(true)
  const write = useWrite('work.create', {
    inlineError: true,
    onSuccess: ({ id }) => navigate(`/board/${id}`),
  })
  return (
    <FormDialog
      title={words.newItem}
      submit={words.create}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ ...requestOf(draft.values), shared })}
    >
      <ItemFields draft={draft} isNew />
      <Checkbox label={words.shared} checked={shared} onChange={setShared} />
    </FormDialog>
  )
}

export function EditItemDialog({ item, onClose }: { item: WorkItem; onClose: () => void }): ReactNode {
  const { id, title, description, owner } = item
  const criteria = item.criteria.map(({ text }) => text.replaceAll('\n', ' ')).join('\n')
  const draft = useDraft({ title, description, owner, criteria })
  const update = useWrite('work.update', { inlineError: true, onSuccess: onClose })
  const { version, write } = useVersion(item.version, update)
  function save(): void {
    const changes = draft.changes(requestOf)
    if (Object.keys(changes).length === 0) onClose()
    else update.mutate({ id, version, ...changes })
  }
  return (
    <FormDialog title={words.editItem} submit={t.ui.save} write={write} onClose={onClose} onSubmit={save}>
      <ItemFields draft={draft} />
    </FormDialog>
  )
}
