import { describePrincipal, exactJson, type Grant } from '@turnkeep/contracts'
import { ShieldCheck } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useSearchParams } from 'react-router'
import { useList, useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Checkbox } from '../ui/fields.tsx'
import { Section } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { Who } from './who.tsx'

const words = t.agents.grants

function Revoke({ grant, onClose }: { grant: Grant; onClose: () => void }): ReactNode {
  const write = useWrite('grants.revoke', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      danger
      title={words.confirm}
      description={words.confirmHint(grant.tool, describePrincipal(grant.principal))}
      submit={words.revoke}
      write={write}
      onSubmit={() => write.mutate({ id: grant.id })}
      onClose={onClose}
    />
  )
}

export function Grants({ agent }: { agent: string }): ReactNode {
  const [search, setSearch] = useSearchParams()
  const revoked = search.has('revoked')
  const grants = useList('grants.list', { agent, revoked })
  const [revoking, setRevoking] = useState<Grant>()
  const columns: Column<Grant>[] = [
    {
      header: words.call,
      cell: ({ tool, input }) => (
        <code className="wrap-anywhere text-xs">
          <span className="font-medium">{tool}</span> <span className="text-soft">{exactJson(input)}</span>
        </code>
      ),
    },
    { header: words.for, className: 'min-w-24', cell: (grant) => <Who principal={grant.principal} /> },
    { header: words.by, wideOnly: true, cell: (grant) => <Who principal={grant.grantedBy} /> },
    {
      header: revoked ? words.revoked : words.since,
      wideOnly: true,
      cell: (grant) => <Time at={grant.revokedAt ?? grant.createdAt} />,
    },
  ]
  if (useMay('grants.revoke') && !revoked) {
    columns.push({
      header: t.agents.actions,
      right: true,
      cell: (grant) => (
        <Button small onClick={() => setRevoking(grant)}>
          {words.revoke}
        </Button>
      ),
    })
  }
  return (
    <Section
      title={words.title}
      hint={words.hint}
      actions={
        <Checkbox
          label={words.showRevoked}
          checked={revoked}
          onChange={(on) => setSearch(on ? { revoked: '' } : {})}
        />
      }
    >
      <PagedTable
        label={words.title}
        columns={columns}
        list={grants}
        keyOf={({ id }) => id}
        empty={
          <Empty icon={ShieldCheck} title={revoked ? words.noneRevoked : words.none} hint={words.noneHint} />
        }
      />
      {revoking && <Revoke grant={revoking} onClose={() => setRevoking(undefined)} />}
    </Section>
  )
}
