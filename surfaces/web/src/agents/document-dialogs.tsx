import { type KnowledgeDocument, MAX_DOCUMENT_CHARS } from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { FormDialog } from '../ui/dialog.tsx'
import { Field, Input, Textarea } from '../ui/fields.tsx'

const words = t.agents.knowledge

export type CollectionRef = Pick<KnowledgeDocument, 'workspace' | 'collection'>

/** Undefined for what is too long or is not UTF-8 text. */
async function textOf(file: File): Promise<string | undefined> {
  if (file.size > 4 * MAX_DOCUMENT_CHARS) return undefined
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer())
    return text.length > MAX_DOCUMENT_CHARS || text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

export function AddDocument({
  collectionRef,
  onClose,
}: {
  collectionRef: CollectionRef
  onClose: () => void
}): ReactNode {
  const [name, setName] = useState('')
  const [text, setText] = useState('')
  const [isUnreadable, setUnreadable] = useState(false)
  const write = useWrite('knowledge.add', { inlineError: true, onSuccess: onClose })

  async function take(file: File | undefined): Promise<void> {
    if (!file) return
    const read = await textOf(file)
    setUnreadable(read === undefined)
    if (read === undefined) return
    setName(file.name)
    setText(read)
  }

  return (
    <FormDialog
      wide
      title={words.add}
      description={words.addHint}
      submit={t.ui.save}
      write={write}
      onSubmit={() => write.mutate({ ...collectionRef, name, text })}
      onClose={onClose}
    >
      <Field label={words.file} hint={words.fileHint} error={isUnreadable ? words.unreadable : undefined}>
        <Input
          type="file"
          accept=".md,.markdown,.mdx,.txt,.text,.rst"
          className="file:mr-3 file:h-full file:font-medium file:text-accent"
          onChange={(event) => void take(event.target.files?.[0])}
        />
      </Field>
      <Field label={words.name}>
        <Input required maxLength={256} value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      <Field label={words.text}>
        <Textarea required rows={10} value={text} onChange={(event) => setText(event.target.value)} />
      </Field>
    </FormDialog>
  )
}

export function RemoveDocument({
  document: { id, name },
  onClose,
}: {
  document: KnowledgeDocument
  onClose: () => void
}): ReactNode {
  const write = useWrite('knowledge.remove', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      danger
      title={words.confirm(name)}
      description={words.confirmHint}
      submit={words.remove}
      write={write}
      onSubmit={() => write.mutate({ id })}
      onClose={onClose}
    />
  )
}
