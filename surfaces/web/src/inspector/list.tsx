import type { ListedConversation } from '@turnkeep/contracts'
import { ListTree, SearchX } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useList, useRead } from '../api/hooks.ts'
import { formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Checkbox, SearchBox, Select } from '../ui/fields.tsx'
import { type Filters, useFilters } from '../ui/filters.ts'
import { Page } from '../ui/page.tsx'
import { RowLink } from '../ui/row-link.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { audienceOf, StatusBadge, surfaceOf, titleOf } from './labels.tsx'
import { conversationPath } from './paths.ts'

const words = t.inspector
const BUILT_IN_SURFACES = ['api', 'schedule', 'heartbeat', 'webhook', 'child']
const aside = { wideOnly: true, className: 'whitespace-nowrap text-soft' }

const COLUMNS: Column<ListedConversation>[] = [
  {
    header: words.conversation,
    className: 'w-full max-w-0',
    cell: (row) => (
      <>
        <div className="flex items-center gap-2">
          <RowLink to={conversationPath(row.id)} className="truncate">
            {titleOf(row)}
          </RowLink>
          {row.status && <StatusBadge status={row.status} />}
        </div>
        <p className="truncate text-soft text-xs md:hidden">
          {row.agent} · {surfaceOf(row.surface)}
        </p>
      </>
    ),
  },
  { header: words.agent, ...aside, cell: (row) => row.agent },
  { header: words.surface, ...aside, cell: (row) => surfaceOf(row.surface) },
  { header: words.audience, ...aside, cell: (row) => audienceOf(row.audience) },
  { header: words.events, ...aside, right: true, cell: (row) => formatNumber(row.lastSeq) },
  { header: words.active, right: true, className: 'text-soft', cell: (row) => <Time at={row.updatedAt} /> },
]

function FilterBar({ filters }: { filters: Filters }): ReactNode {
  const agents = useRead('agents.list', {}).data?.items ?? []
  const surfaces = useRead('surfaces.list', {}).data?.items ?? []
  const choice = (name: string, all: string, values: string[], wording = (value: string) => value) => (
    <Select
      aria-label={name === 'agent' ? words.agent : words.surface}
      value={filters.get(name) ?? ''}
      onChange={(event) => filters.set(name, event.target.value)}
    >
      <option value="">{all}</option>
      {[...new Set([...values, filters.get(name) ?? ''])].filter(Boolean).map((value) => (
        <option key={value} value={value}>
          {wording(value)}
        </option>
      ))}
    </Select>
  )
  return (
    <>
      <SearchBox
        label={words.search}
        initial={filters.get('q')}
        className="w-full sm:w-72"
        onSearch={(text) => filters.set('q', text)}
      />
      {choice(
        'agent',
        words.allAgents,
        agents.map(({ name }) => name),
      )}
      {choice(
        'surface',
        words.allSurfaces,
        [...surfaces.map(({ name }) => name), ...BUILT_IN_SURFACES],
        surfaceOf,
      )}
      <Checkbox
        label={words.archived}
        checked={filters.get('archived') === 'true'}
        onChange={(checked) => filters.set('archived', checked ? 'true' : '')}
      />
    </>
  )
}

export function ConversationList(): ReactNode {
  const filters = useFilters()
  const [clearings, setClearings] = useState(0)
  const [q, agent, surface, archived] = ['q', 'agent', 'surface', 'archived'].map(filters.get)
  const list = useList(
    'conversations.list',
    { q, agent, surface, archived: archived === 'true', limit: 50 },
    { keepPrevious: true },
  )
  function clear(): void {
    filters.clear()
    setClearings(clearings + 1)
  }
  const empty = filters.any ? (
    <Empty icon={SearchX} title={words.noMatch} hint={words.noMatchHint}>
      <Button onClick={clear}>{words.clear}</Button>
    </Empty>
  ) : (
    <Empty icon={ListTree} title={words.none} hint={words.noneHint} />
  )
  return (
    <Page title={words.title} toolbar={<FilterBar key={clearings} filters={filters} />}>
      <PagedTable label={words.title} columns={COLUMNS} list={list} keyOf={({ id }) => id} empty={empty} />
    </Page>
  )
}
