/** Asks before disabling a person, and then lists the tokens and identities that an admin may want to end too. */
import { type DisabledPerson, describePrincipal, type Principal, type Token } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Dialog, FormDialog } from '../ui/dialog.tsx'

const words = t.overview.tokens

export type PersonPrincipal = Extract<Principal, { kind: 'person' }>

function Lines({ title, lines }: { title: string; lines: { id: string; text: string }[] }): ReactNode {
  if (lines.length === 0) return null
  return (
    <section>
      <h3 className="mb-1 font-medium">{title}</h3>
      <ul className="wrap-anywhere list-disc pl-5 text-soft">
        {lines.map(({ id, text }) => (
          <li key={id}>
            <bdi>{text}</bdi>
          </li>
        ))}
      </ul>
    </section>
  )
}

function tokenLine({ id, name, role, principal }: Token): { id: string; text: string } {
  const person = principal.kind === 'person' ? [describePrincipal(principal)] : []
  return { id, text: [name, ...person, t.ui.roles[role]].join(' · ') }
}

function Outcome({ revokedTokens, remainingTokens, namesakes }: DisabledPerson): ReactNode {
  const namesakeLines = namesakes.map(({ id, identities }) => ({
    id,
    text: identities.map(({ issuer, user }) => `${issuer}/${user}`).join(', '),
  }))
  return (
    <>
      <Lines title={words.revokedWithThem} lines={revokedTokens.map(tokenLine)} />
      <Lines title={words.stillValid} lines={remainingTokens.map(tokenLine)} />
      {remainingTokens.length === 0 && <p className="text-soft">{words.nothingLeft}</p>}
      <Lines title={words.namesakes} lines={namesakeLines} />
    </>
  )
}

export function DisablePerson({
  person,
  onClose,
}: {
  person: PersonPrincipal
  onClose: () => void
}): ReactNode {
  const write = useWrite('people.disable', { inlineError: true })
  const who = `${person.issuer}/${person.user}`
  if (write.data) {
    return (
      <Dialog title={words.disabled(who)} onClose={onClose}>
        <Outcome {...write.data} />
        <Button variant="primary" className="self-end" onClick={onClose}>
          {t.ui.done}
        </Button>
      </Dialog>
    )
  }
  return (
    <FormDialog
      danger
      title={words.confirmDisable(who)}
      description={words.confirmDisableHint}
      submit={words.disable}
      write={write}
      onSubmit={() => write.mutate({ id: person.personId })}
      onClose={onClose}
    />
  )
}
