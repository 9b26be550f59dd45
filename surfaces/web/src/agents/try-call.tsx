import { useMutation } from '@tanstack/react-query'
import { type EffectiveTool, parseKeepingDigits, Role, senders, ToolInput } from '@turnkeep/contracts'
import { type ReactNode, useId, useState } from 'react'
import { client } from '../api/client.ts'
import { t } from '../text/index.ts'
import { FormDialog } from '../ui/dialog.tsx'
import { Checkbox, Field, Input, Select, Textarea } from '../ui/fields.tsx'
import { Card, Facts } from '../ui/page.tsx'
import { Verdict } from './verdict.tsx'

const words = t.agents.trial

function readArguments(text: string): ToolInput {
  try {
    return ToolInput.parse(parseKeepingDigits(text.trim() || '{}'))
  } catch {
    throw new Error(words.badArguments)
  }
}

export interface TryCallProps {
  agent: string
  tools: EffectiveTool[]
  onClose: () => void
}

export function TryCall({ agent, tools, onClose }: TryCallProps): ReactNode {
  const [call, setCall] = useState({ tool: '', input: '', role: 'user', surface: 'api' })
  const [mark, setMark] = useState({ outside: false, private: false })
  const names = useId()
  const explain = useMutation({
    mutationFn: async () =>
      client.policy.explain({
        ...call,
        ...mark,
        agent,
        role: Role.parse(call.role),
        input: readArguments(call.input),
      }),
  })
  const control = (key: keyof typeof call) => ({
    value: call[key],
    onChange({ target }: { target: { value: string } }) {
      setCall({ ...call, [key]: target.value })
      explain.reset()
    },
  })
  const answer = explain.data
  return (
    <FormDialog
      title={words.title}
      description={words.hint}
      submit={words.submit}
      write={explain}
      onSubmit={explain.mutate}
      onClose={onClose}
    >
      <Field label={t.agents.tools.tool}>
        <Input required list={names} {...control('tool')} />
      </Field>
      <datalist id={names}>
        {tools.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <Field label={words.arguments}>
        <Textarea className="font-mono" placeholder="{}" {...control('input')} />
      </Field>
      <div className="grid grid-cols-2 gap-4">
        <Field label={words.role}>
          <Select {...control('role')}>
            {senders.map((role) => (
              <option key={role} value={role}>
                {t.ui.roles[role]}
              </option>
            ))}
          </Select>
        </Field>
        <Field label={words.surface}>
          <Input required {...control('surface')} />
        </Field>
      </div>
      {(['outside', 'private'] as const).map((kind) => (
        <Checkbox
          key={kind}
          label={words.hasRead[kind]}
          checked={mark[kind]}
          onChange={(checked) => {
            setMark({ ...mark, [kind]: checked })
            explain.reset()
          }}
        />
      ))}
      {answer && (
        <Card role="status">
          <Facts
            rows={[
              [t.agents.tools.gets, <Verdict key="verdict" {...answer} />],
              [t.agents.tools.rule, answer.rule],
              [words.why, answer.why],
              [t.agents.tools.approvers, answer.approvers?.join(', ')],
            ]}
          />
        </Card>
      )}
    </FormDialog>
  )
}
