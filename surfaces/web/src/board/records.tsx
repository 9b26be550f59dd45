/** An item's decisions and artifacts. Both are only ever added to, so their places are their keys. */
import { describePrincipal, type Principal, type WorkItem } from '@turnkeep/contracts'
import { Plus } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Code } from '../ui/code.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { useDraft } from '../ui/draft.ts'
import { Field, Input, Textarea } from '../ui/fields.tsx'
import { Section } from '../ui/page.tsx'
import { Time } from '../ui/time.tsx'

const words = t.board

interface DialogProps {
  id: string
  onClose: () => void
}

function DecisionDialog({ id, onClose }: DialogProps): ReactNode {
  const { values, bind } = useDraft({ decision: '', reason: '' })
  const write = useWrite('work.decide', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={words.addDecision}
      submit={t.ui.save}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id, ...values })}
    >
      <Field label={words.decision}>
        <Input required maxLength={2000} {...bind('decision')} />
      </Field>
      <Field label={words.reason}>
        <Textarea required maxLength={2000} {...bind('reason')} />
      </Field>
    </FormDialog>
  )
}

function ArtifactDialog({ id, onClose }: DialogProps): ReactNode {
  const { values, bind } = useDraft({ name: '', url: '', text: '' })
  const { name, url, text } = values
  const write = useWrite('work.attach', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={words.addArtifact}
      submit={t.ui.save}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id, name, url: url || undefined, text: text || undefined })}
    >
      <Field label={words.artifactName}>
        <Input required maxLength={200} {...bind('name')} />
      </Field>
      <Field label={words.link}>
        <Input type="url" required={!text} {...bind('url')} />
      </Field>
      <Field label={words.text}>
        <Textarea rows={5} {...bind('text')} />
      </Field>
    </FormDialog>
  )
}

interface Props {
  item: WorkItem
  editable: boolean
}

interface RecordsProps<Entry> extends Props {
  text: Record<'title' | 'none' | 'add', string>
  records: Entry[]
  Adding: (props: DialogProps) => ReactNode
  children: (record: Entry) => ReactNode
}

function Records<Entry extends { by: Principal; at: string }>(props: RecordsProps<Entry>): ReactNode {
  const { item, editable, text, records, Adding, children } = props
  const [adding, setAdding] = useState(false)
  if (records.length === 0 && !editable) return null
  const placed = records.map((record, place) => ({ record, place }))
  return (
    <Section
      title={text.title}
      actions={
        editable && (
          <Button small icon={Plus} onClick={() => setAdding(true)}>
            {text.add}
          </Button>
        )
      }
    >
      {records.length === 0 ? (
        <p className="text-soft">{text.none}</p>
      ) : (
        <ul className="divide-y rounded-lg border">
          {placed.map(({ record, place }) => (
            <li key={place} className="wrap-anywhere flex flex-col gap-1 px-3 py-2.5">
              {children(record)}
              <p className="text-soft text-xs">
                {describePrincipal(record.by)} · <Time at={record.at} />
              </p>
            </li>
          ))}
        </ul>
      )}
      {adding && <Adding id={item.id} onClose={() => setAdding(false)} />}
    </Section>
  )
}

export function Decisions(props: Props): ReactNode {
  const text = { title: words.decisions, none: words.noDecisions, add: words.addDecision }
  return (
    <Records {...props} text={text} records={props.item.decisions} Adding={DecisionDialog}>
      {({ decision, reason }) => (
        <>
          <p className="font-medium">{decision}</p>
          <p className="whitespace-pre-wrap">{reason}</p>
        </>
      )}
    </Records>
  )
}

export function Artifacts(props: Props): ReactNode {
  const text = { title: words.artifacts, none: words.noArtifacts, add: words.addArtifact }
  return (
    <Records {...props} text={text} records={props.item.artifacts} Adding={ArtifactDialog}>
      {({ name, url, text }) => (
        <>
          <p className="font-medium">{name}</p>
          {url && (
            <a href={url} target="_blank" rel="noreferrer" className="link self-start">
              {url}
            </a>
          )}
          {text && <Code wrap text={text} label={name} />}
        </>
      )}
    </Records>
  )
}
