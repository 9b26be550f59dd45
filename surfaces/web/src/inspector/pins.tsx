import type { Pins } from '@turnkeep/contracts'
import { Pin, PinOff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Field, Input, Textarea } from '../ui/fields.tsx'
import { Section } from '../ui/page.tsx'

const words = t.inspector

function PinDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const [key, setKey] = useState('')
  const [value, setValue] = useState('')
  const write = useWrite('state.pin', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={words.pin}
      submit={t.ui.save}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id, key, value })}
    >
      <Field label={words.key}>
        <Input required maxLength={100} value={key} onChange={(event) => setKey(event.target.value)} />
      </Field>
      <Field label={words.value}>
        <Textarea required value={value} onChange={(event) => setValue(event.target.value)} />
      </Field>
    </FormDialog>
  )
}

export function PinnedFacts({ id, pins }: { id: string; pins: Pins }): ReactNode {
  const mayPin = useMay('state.pin')
  const [adding, setAdding] = useState(false)
  const unpin = useWrite('state.pin')
  const entries = Object.entries(pins)
  return (
    <Section
      title={words.pins}
      hint={entries.length > 0 ? words.pinsHint : words.noPins}
      actions={
        mayPin && (
          <Button small icon={Pin} onClick={() => setAdding(true)}>
            {words.pin}
          </Button>
        )
      }
    >
      {entries.length > 0 && (
        <ul className="divide-y rounded-lg border">
          {entries.map(([key, value]) => (
            <li key={key} className="wrap-anywhere flex min-h-10 items-center gap-3 py-1.5 pr-1.5 pl-3">
              <span className="w-1/4 text-soft">{key}</span>
              <span className="flex-1 whitespace-pre-wrap">{value}</span>
              {mayPin && (
                <IconButton
                  small
                  icon={PinOff}
                  label={words.unpin(key)}
                  onClick={() => unpin.mutate({ id, key, value: null })}
                />
              )}
            </li>
          ))}
        </ul>
      )}
      {adding && <PinDialog id={id} onClose={() => setAdding(false)} />}
    </Section>
  )
}
