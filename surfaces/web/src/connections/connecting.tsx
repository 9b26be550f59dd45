/** Connecting a source, the same in the chat and on the Connections page. */
import type { Connection } from '@turnkeep/contracts'
import { ExternalLink, KeyRound } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { BASE_PATH } from '../api/base-path.ts'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button, type ButtonProps } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Field, Input } from '../ui/fields.tsx'

const words = t.connections

interface ConnectProps extends Pick<ButtonProps, 'small' | 'variant'> {
  connection: Connection
  workspace?: string | undefined
}

function TokenDialog({
  connection: { source, help, identity },
  workspace,
  onClose,
}: ConnectProps & { onClose: () => void }): ReactNode {
  const [secret, setSecret] = useState('')
  const store = useWrite('connections.store', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={words.tokenTitle(source)}
      description={help ?? undefined}
      submit={words.connect}
      write={store}
      onClose={onClose}
      onSubmit={() => store.mutate({ source, secret, workspace })}
    >
      {identity === 'shared' && (
        <p className="rounded-md bg-warn-wash px-3 py-2 text-warn">{words.sharedHint}</p>
      )}
      <Field label={words.token} hint={words.tokenHint}>
        <Input
          required
          type="password"
          autoComplete="off"
          value={secret}
          onChange={({ target }) => setSecret(target.value)}
        />
      </Field>
    </FormDialog>
  )
}

function PasteToken({ connection, workspace, ...look }: ConnectProps): ReactNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <Button {...look} icon={KeyRound} onClick={() => setOpen(true)}>
        {connection.state === 'connected' ? words.replace : words.paste}
      </Button>
      {isOpen && <TokenDialog connection={connection} workspace={workspace} onClose={() => setOpen(false)} />}
    </>
  )
}

function SignIn({ connection: { source, state }, workspace, ...look }: ConnectProps): ReactNode {
  const link = useWrite('connections.link')
  async function open(): Promise<void> {
    // A browser lets only the click itself open a tab, so the tab is there before its address.
    const tab = window.open()
    if (tab) tab.opener = null
    // `useWrite` has shown the error.
    const made = await link.mutateAsync({ source, workspace }).catch(() => tab?.close())
    if (made) (tab ?? window).location.assign(made.url ?? location.origin + BASE_PATH + made.path)
  }
  return (
    <Button {...look} icon={ExternalLink} busy={link.isPending} onClick={() => void open()}>
      {state === 'missing' ? words.connect : words.reconnect}
    </Button>
  )
}

export function Connect(props: ConnectProps): ReactNode {
  return props.connection.type === 'token' ? <PasteToken {...props} /> : <SignIn {...props} />
}

export function Decline({ connection: { source }, workspace, ...look }: ConnectProps): ReactNode {
  const decline = useWrite('connections.decline')
  return (
    <Button {...look} busy={decline.isPending} onClick={() => decline.mutate({ source, workspace })}>
      {words.decline}
    </Button>
  )
}
