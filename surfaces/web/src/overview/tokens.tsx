import type { Token } from '@turnkeep/contracts'
import { KeyRound, Plus } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Who } from '../agents/who.tsx'
import { useList } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { Section } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { DisablePerson, type PersonPrincipal } from './disable-person.tsx'
import { CreateToken, RevokeToken } from './token-dialogs.tsx'

const words = t.overview.tokens

export function Tokens(): ReactNode {
  const tokens = useList('tokens.list', { limit: 50 })
  const [isCreating, setCreating] = useState(false)
  const [revoking, setRevoking] = useState<Token>()
  const [disabling, setDisabling] = useState<PersonPrincipal>()
  const mayDisable = useMay('people.disable')
  const spansWorkspaces = new Set(tokens.data?.map(({ workspace }) => workspace)).size > 1
  const columns: Column<Token>[] = [
    {
      header: words.name,
      cell: ({ name, principal, workspace }) => (
        <div className="flex flex-wrap gap-x-2 text-soft">
          <bdi className="wrap-anywhere font-medium text-ink">{name}</bdi>
          {principal.kind === 'person' && <Who principal={principal} />}
          {spansWorkspaces && <Badge>{workspace}</Badge>}
        </div>
      ),
    },
    { header: words.role, className: 'whitespace-nowrap', cell: ({ role }) => t.ui.roles[role] },
    { header: t.agents.title, wideOnly: true, cell: ({ agents }) => agents?.join(', ') ?? words.all },
    {
      header: words.mintedBy,
      wideOnly: true,
      cell: ({ mintedBy }) => mintedBy && <Who principal={mintedBy} />,
    },
    { header: words.createdAt, wideOnly: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
    {
      header: words.expires,
      wideOnly: true,
      cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : words.never),
    },
    {
      header: t.agents.actions,
      right: true,
      cell(token) {
        const { principal } = token
        if (token.revokedAt) return <Badge>{words.revoked}</Badge>
        // The tokens that an expired app minted live on until it is revoked.
        const hasExpired = token.expiresAt !== null && Date.parse(token.expiresAt) < Date.now()
        return (
          <div className="flex flex-wrap items-center justify-end gap-2">
            {hasExpired && <Badge>{words.expired}</Badge>}
            {mayDisable && principal.kind === 'person' && (
              <Button small variant="quiet" onClick={() => setDisabling(principal)}>
                {words.disable}
              </Button>
            )}
            {(!hasExpired || token.role === 'app') && (
              <Button small onClick={() => setRevoking(token)}>
                {words.revoke}
              </Button>
            )}
          </div>
        )
      },
    },
  ]
  return (
    <Section
      title={t.overview.tabs.tokens}
      hint={words.hint}
      actions={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          {words.create}
        </Button>
      }
    >
      <PagedTable
        label={t.overview.tabs.tokens}
        columns={columns}
        list={tokens}
        keyOf={({ id }) => id}
        empty={<Empty icon={KeyRound} title={words.none} hint={words.noneHint} />}
      />
      {isCreating && <CreateToken onClose={() => setCreating(false)} />}
      {revoking && <RevokeToken token={revoking} onClose={() => setRevoking(undefined)} />}
      {disabling && <DisablePerson person={disabling} onClose={() => setDisabling(undefined)} />}
    </Section>
  )
}
