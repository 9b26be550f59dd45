import { Role, type Token } from '@turnkeep/contracts'
import { type ReactNode, useId, useState } from 'react'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { CopyButton } from '../ui/copy.tsx'
import { Dialog, FormDialog } from '../ui/dialog.tsx'
import { Checkbox, Field, Input, Select } from '../ui/fields.tsx'

const words = t.overview.tokens

function Secret({ secret, onClose }: { secret: string; onClose: () => void }): ReactNode {
  return (
    <Dialog title={words.created} description={words.createdHint} onClose={onClose}>
      <div className="flex items-center gap-2 rounded-md border bg-sunken py-1 pr-1 pl-3">
        <code className="min-w-0 flex-1 select-all break-all text-xs">{secret}</code>
        <CopyButton text={secret} />
      </div>
      <Button variant="primary" className="self-end" onClick={onClose}>
        {t.ui.done}
      </Button>
    </Dialog>
  )
}

interface IssuerFieldProps {
  user: string
  issuer: string
  /** The issuers that already have a user with this id. */
  known: string[] | undefined
  onChange: (issuer: string) => void
}

/** A person is an issuer and a user id together, so the form says which person the token will be. */
function IssuerField({ user, issuer, known, onChange }: IssuerFieldProps): ReactNode {
  const listId = useId()
  const others = known?.filter((each) => each !== issuer) ?? []
  const sentences = [
    (known?.includes(issuer) ? words.knownPerson : words.newPerson)(user, issuer),
    ...(others.length > 0 ? [words.otherIssuers(others.join(', '))] : []),
  ]
  return (
    <>
      <Field label={words.issuer} hint={known && issuer ? sentences.join(' ') : undefined}>
        <Input
          maxLength={256}
          list={listId}
          value={issuer}
          onChange={({ target }) => onChange(target.value)}
        />
      </Field>
      <datalist id={listId}>
        {known?.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </>
  )
}

export function CreateToken({ onClose }: { onClose: () => void }): ReactNode {
  const [form, setForm] = useState({
    name: '',
    role: 'app',
    user: '',
    expires: '90d',
    workspace: useMe().workspace,
  })
  const [chosen, setChosen] = useState<string[]>([])
  const [secret, setSecret] = useState<string>()
  const [typedIssuer, setTypedIssuer] = useState<string>()
  const { name, user, workspace } = form
  const issuers = useRead('tokens.issuers', name && user ? { name, user, workspace } : null, {
    keepPrevious: true,
  }).data
  const all = useRead('agents.list', {}).data?.items ?? []
  const write = useWrite('tokens.create', { inlineError: true, onSuccess: ({ token }) => setSecret(token) })
  if (secret) return <Secret secret={secret} onClose={onClose} />

  const role = Role.parse(form.role)
  const mayBePerson = role !== 'app' && role !== 'executor'
  const workspaces = [...new Set(all.map((agent) => agent.workspace))]
  const offered = all.filter((agent) => agent.workspace === workspace).map((agent) => agent.name)
  const agents = chosen.filter((name) => offered.includes(name))
  const control = (key: keyof typeof form) => ({
    value: form[key],
    onChange: ({ target }: { target: { value: string } }) => setForm({ ...form, [key]: target.value }),
  })
  const submit = (): void =>
    write.mutate({
      ...form,
      role,
      user: (mayBePerson && form.user) || undefined,
      issuer: (mayBePerson && form.user && typedIssuer) || undefined,
      expires: form.expires || undefined,
      agents: agents.length > 0 && role !== 'executor' ? agents : undefined,
    })
  return (
    <FormDialog title={words.create} submit={words.submit} write={write} onSubmit={submit} onClose={onClose}>
      <Field label={words.name} hint={words.nameHint}>
        <Input required maxLength={256} {...control('name')} />
      </Field>
      <Field label={words.role} hint={words.roleHints[role]}>
        <Select {...control('role')}>
          {Role.options.map((each) => (
            <option key={each} value={each}>
              {t.ui.roles[each]}
            </option>
          ))}
        </Select>
      </Field>
      {mayBePerson && (
        <Field label={words.person} hint={role === 'user' ? undefined : words.personHint}>
          <Input required={role === 'user'} maxLength={256} {...control('user')} />
        </Field>
      )}
      {mayBePerson && user && (
        <IssuerField
          user={user}
          issuer={typedIssuer ?? issuers?.default ?? ''}
          known={issuers?.known}
          onChange={setTypedIssuer}
        />
      )}
      {workspaces.length > 1 && (
        <Field label={t.agents.settings.workspace}>
          <Select {...control('workspace')}>
            {workspaces.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </Select>
        </Field>
      )}
      <fieldset hidden={role === 'executor'}>
        <legend className="mb-1 font-medium">{t.agents.title}</legend>
        <div className="flex flex-wrap gap-x-4 gap-y-2">
          {offered.map((name) => (
            <Checkbox
              key={name}
              label={name}
              checked={agents.includes(name)}
              onChange={(on) => setChosen(on ? [...agents, name] : agents.filter((each) => each !== name))}
            />
          ))}
        </div>
        <p className="mt-1 text-soft text-xs">
          {role === 'user' ? words.firstByDefault : words.allByDefault}
        </p>
      </fieldset>
      <Field label={words.expires}>
        <Select {...control('expires')}>
          {Object.entries(words.lives).map(([life, label]) => (
            <option key={life} value={life}>
              {label}
            </option>
          ))}
          <option value="">{words.never}</option>
        </Select>
      </Field>
    </FormDialog>
  )
}

export function RevokeToken({
  token: { id, name },
  onClose,
}: {
  token: Token
  onClose: () => void
}): ReactNode {
  const write = useWrite('tokens.revoke', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      danger
      title={words.confirm(name)}
      description={words.confirmHint}
      submit={words.revoke}
      write={write}
      onSubmit={() => write.mutate({ id })}
      onClose={onClose}
    />
  )
}
