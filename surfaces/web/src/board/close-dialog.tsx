import type { WorkItem } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { FormDialog } from '../ui/dialog.tsx'
import { useDraft } from '../ui/draft.ts'
import { Checkbox, Field, Textarea } from '../ui/fields.tsx'
import { isOpen } from './status.tsx'

const words = t.board

export function CloseDialog({ item, onClose }: { item: WorkItem; onClose: () => void }): ReactNode {
  const { id, version, criteria, tasks } = item
  // A verdict goes by its criterion's text, so one that is reworded meanwhile is no longer ticked.
  const { values, set, bind } = useDraft<{ met: string[]; summary: string; cancel: boolean }>({
    met: [],
    summary: '',
    cancel: false,
  })
  const write = useWrite('work.close', { inlineError: true, onSuccess: onClose })
  const hasOpenTasks = tasks.some(isOpen)
  const cancel = values.cancel || hasOpenTasks
  const verdicts = criteria.map(({ text }) => ({ met: values.met.includes(text) }))
  const isMet =
    verdicts.length > 0 ? verdicts.every(({ met }) => met) : tasks.every(({ status }) => status !== 'failed')
  const summary = values.summary.trim() || undefined
  return (
    <FormDialog
      title={item.title}
      description={words.closeHint}
      submit={cancel ? words.giveUp : words.closeItem}
      danger={cancel}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id, version, summary, ...(cancel ? { cancel } : { verdicts }) })}
    >
      {hasOpenTasks && <p className="rounded-md bg-warn-wash px-3 py-2 text-warn">{words.giveUpHint}</p>}
      {!cancel && criteria.length > 0 && (
        <fieldset className="flex flex-col gap-1.5">
          <legend className="mb-1.5 font-medium">{words.verdicts}</legend>
          {[...new Set(criteria.map(({ text }) => text))].map((text) => (
            <Checkbox
              key={text}
              label={text}
              checked={values.met.includes(text)}
              onChange={(met) =>
                set({ met: met ? [...values.met, text] : values.met.filter((other) => other !== text) })
              }
            />
          ))}
        </fieldset>
      )}
      <Field label={words.summary}>
        <Textarea maxLength={2000} {...bind('summary')} />
      </Field>
      {!hasOpenTasks && (
        <Checkbox label={words.giveUp} checked={cancel} onChange={(cancel) => set({ cancel })} />
      )}
      <p role="status" className="text-soft">
        {words.closesAs(words.statuses[cancel ? 'cancelled' : isMet ? 'done' : 'failed'])}
      </p>
    </FormDialog>
  )
}
