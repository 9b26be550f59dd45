import { type ConnectionHolder, describePrincipal } from '@turnkeep/contracts'
import { Users } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Who } from '../agents/who.tsx'
import { useList, useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Section } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { SourceName, StateBadge } from './state.tsx'

const words = t.connections

function Remove({ holder, onClose }: { holder: ConnectionHolder; onClose: () => void }): ReactNode {
  const { id, source, personId, connectedBy } = holder
  const remove = useWrite('connectionHolders.remove', { inlineError: true, onSuccess: onClose })
  const title =
    personId === null ? words.removeTitle(source) : words.removeOf(source, describePrincipal(connectedBy))
  return (
    <FormDialog
      danger
      title={title}
      description={words.removeHint}
      submit={words.remove}
      write={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate({ id })}
    />
  )
}

export function Holders(): ReactNode {
  const holders = useList('connectionHolders.list', { limit: 50 })
  const [removing, setRemoving] = useState<ConnectionHolder>()
  const spansWorkspaces = new Set(holders.data?.map(({ workspace }) => workspace)).size > 1
  const columns: Column<ConnectionHolder>[] = [
    {
      header: words.source,
      cell: ({ source, personId }) => <SourceName source={source} isShared={personId === null} />,
    },
    {
      header: words.holder,
      cell: ({ connectedBy, workspace }) => (
        <>
          <Who principal={connectedBy} /> {spansWorkspaces && <Badge>{workspace}</Badge>}
        </>
      ),
    },
    { header: words.state, cell: ({ state }) => <StateBadge state={state} /> },
    {
      header: words.scopes,
      wideOnly: true,
      className: 'wrap-anywhere',
      cell: ({ scopes }) => scopes.join(', '),
    },
    { header: words.since, wideOnly: true, cell: ({ connectedAt }) => <Time at={connectedAt} /> },
    {
      header: words.actions,
      right: true,
      cell: (holder) => (
        <Button small variant="danger" onClick={() => setRemoving(holder)}>
          {words.remove}
        </Button>
      ),
    },
  ]
  return (
    <Section title={words.holders} hint={words.holdersHint}>
      <PagedTable
        label={words.holders}
        columns={columns}
        list={holders}
        keyOf={({ id }) => id}
        empty={<Empty icon={Users} title={words.noHolders} />}
      />
      {removing && <Remove holder={removing} onClose={() => setRemoving(undefined)} />}
    </Section>
  )
}
