import type { Output, Webhook } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useNavigate } from 'react-router'
import { BASE_PATH } from '../api/base-path.ts'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { CopyButton } from '../ui/copy.tsx'
import { Dialog, FormDialog } from '../ui/dialog.tsx'
import { useDraft } from '../ui/draft.ts'
import { Field, Input, Select, Textarea } from '../ui/fields.tsx'
import { WEBHOOKS } from './links.tsx'
import { Options } from './schedule-fields.tsx'

const words = t.automation

export const urlOf = ({ url }: Webhook): string =>
  url.startsWith('/') ? location.origin + BASE_PATH + url : url

function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <div className="flex items-end gap-1">
      <Field label={label} className="flex-1">
        <Input
          readOnly
          className="font-mono text-xs"
          value={text}
          onFocus={(event) => event.target.select()}
        />
      </Field>
      <CopyButton text={text} className="mb-0.5" />
    </div>
  )
}

function SecretDialog({
  made,
  onClose,
}: {
  made: Output<'webhooks.create'>
  onClose: () => void
}): ReactNode {
  return (
    <Dialog title={made.name} description={words.secretHint} onClose={onClose}>
      <Copyable label={words.url} text={urlOf(made)} />
      <Copyable label={words.secret} text={made.secret} />
    </Dialog>
  )
}

type Values = Record<'name' | 'agent' | 'prompt' | 'thread', string> & Pick<Webhook, 'verify'>

export function NewWebhookDialog({ onClose }: { onClose: () => void }): ReactNode {
  const navigate = useNavigate()
  const agents = useRead('agents.list', { workspace: useMe().workspace }).data?.items ?? []
  const { values, bind } = useDraft<Values>({
    name: '',
    agent: '',
    verify: 'standard',
    prompt: '',
    thread: '',
  })
  const write = useWrite('webhooks.create', { inlineError: true })
  const { name, verify, prompt, thread } = values
  const agent = values.agent || agents[0]?.name
  const made = write.data
  if (made) return <SecretDialog made={made} onClose={() => navigate(`${WEBHOOKS}/${made.id}`)} />
  return (
    <FormDialog
      title={words.newWebhook}
      submit={words.create}
      write={write}
      onClose={onClose}
      onSubmit={() =>
        write.mutate({ name, verify, agent, prompt: prompt || undefined, thread: thread || undefined })
      }
    >
      <Field label={words.name} hint={words.webhookNameHint}>
        <Input required maxLength={64} {...bind('name')} />
      </Field>
      <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
        <Field label={words.agent}>
          <Select {...bind('agent')} value={agent ?? ''}>
            {agents.map((each) => (
              <option key={each.name}>{each.name}</option>
            ))}
          </Select>
        </Field>
        <Field label={words.verify}>
          <Select {...bind('verify')}>
            <Options of={words.verifiers} />
          </Select>
        </Field>
      </div>
      <Field label={words.prompt} hint={words.templateHint}>
        <Textarea {...bind('prompt')} />
      </Field>
      <Field label={words.thread} hint={words.threadHint}>
        <Input {...bind('thread')} />
      </Field>
    </FormDialog>
  )
}

interface Props {
  id: string
  onClose: () => void
}

export function RotateDialog({ id, onClose }: Props): ReactNode {
  const write = useWrite('webhooks.rotate', { inlineError: true })
  if (write.data) return <SecretDialog made={write.data} onClose={onClose} />
  return (
    <FormDialog
      danger
      title={words.rotate}
      description={words.rotateHint}
      submit={words.rotate}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id })}
    />
  )
}

export function RemoveDialog({ id, onClose }: Props): ReactNode {
  const navigate = useNavigate()
  const write = useWrite('webhooks.remove', { inlineError: true, onSuccess: () => navigate(WEBHOOKS) })
  return (
    <FormDialog
      danger
      title={words.removeWebhook}
      description={words.removeHint}
      submit={words.remove}
      write={write}
      onClose={onClose}
      onSubmit={() => write.mutate({ id })}
    />
  )
}
