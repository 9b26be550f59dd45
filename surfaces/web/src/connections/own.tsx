import type { Connection } from '@turnkeep/contracts'
import { Plug } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMay, useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Section } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { type Column, Table } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { Connect, Decline } from './connecting.tsx'
import { SourceName, StateBadge } from './state.tsx'

const words = t.connections

function Remove({ source, onClose }: { source: string; onClose: () => void }): ReactNode {
  const remove = useWrite('connections.remove', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      danger
      title={words.removeTitle(source)}
      description={words.removeHint}
      submit={words.remove}
      write={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate({ source })}
    />
  )
}

function Actions({ connection }: { connection: Connection }): ReactNode {
  const { source, identity, state, waiting } = connection
  const [{ role }, mayConnect] = [useMe(), useMay('connections.store')]
  const [isRemoving, setRemoving] = useState(false)
  if (identity === 'shared' && role !== 'admin')
    return state !== 'connected' && <span className="text-soft">{words.byAdmin}</span>
  const isAwaited = waiting.length > 0
  return (
    <div className="flex flex-wrap justify-end gap-2">
      {mayConnect && <Connect small connection={connection} variant={isAwaited ? 'primary' : 'plain'} />}
      {mayConnect && isAwaited && <Decline small connection={connection} />}
      {state !== 'missing' && (
        <Button small variant="danger" onClick={() => setRemoving(true)}>
          {words.remove}
        </Button>
      )}
      {isRemoving && <Remove source={source} onClose={() => setRemoving(false)} />}
    </div>
  )
}

const COLUMNS: Column<Connection>[] = [
  {
    header: words.source,
    cell: ({ source, identity }) => <SourceName source={source} isShared={identity === 'shared'} />,
  },
  {
    header: words.state,
    cell({ state, waiting }) {
      const turns = new Set(waiting.map(({ turnId }) => turnId)).size
      return (
        <div className="flex flex-wrap gap-1.5">
          <StateBadge state={state} />
          {turns > 0 && <Badge tone="warn">{words.waiting(turns)}</Badge>}
        </div>
      )
    },
  },
  {
    header: words.scopes,
    wideOnly: true,
    className: 'wrap-anywhere',
    cell: ({ scopes }) => scopes.join(', '),
  },
  {
    header: words.since,
    wideOnly: true,
    cell: ({ connectedAt }) => connectedAt && <Time at={connectedAt} />,
  },
  { header: words.actions, right: true, cell: (connection) => <Actions connection={connection} /> },
]

export function OwnConnections(): ReactNode {
  const empty = <Empty icon={Plug} title={words.none} hint={words.noneHint} />
  return (
    <Section title={words.own} hint={words.ownHint}>
      <Loaded query={useRead('connections.list', {})}>
        {({ items }) => (
          <Table
            label={words.own}
            columns={COLUMNS}
            rows={items}
            keyOf={({ source }) => source}
            empty={empty}
          />
        )}
      </Loaded>
    </Section>
  )
}
