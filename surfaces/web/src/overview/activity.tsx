import { type Agent, StatsRange } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useSearchParams } from 'react-router'
import { AgentList, FIGURES_MS } from '../agents/list.tsx'
import { useRead } from '../api/hooks.ts'
import { useMe } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Select } from '../ui/fields.tsx'
import { Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Spend } from './spend.tsx'
import { Figures, TurnCharts } from './turns.tsx'

const words = t.overview.activity

function Charts({ agents }: { agents: Agent[] }): ReactNode {
  const [search, setSearch] = useSearchParams()
  const range = StatsRange.catch('24h').parse(search.get('range'))
  const workspaces = [...new Set(agents.map((each) => each.workspace))]
  const own = useMe().workspace
  const workspace = workspaces.find((each) => each === search.get('workspace')) ?? own
  const choices = agents.filter((each) => each.workspace === workspace).map(({ name }) => name)
  const agent = choices.find((name) => name === search.get('agent'))
  const utcOffset = -new Date().getTimezoneOffset()
  const stats = useRead(
    'stats.get',
    { range, utcOffset, workspace, agent },
    { everyMs: FIGURES_MS, keepPrevious: true },
  )

  const filter = (
    key: 'range' | 'workspace' | 'agent',
    value: string,
    options: [string, string][],
  ): ReactNode => (
    <Select
      aria-label={words.filters[key]}
      value={value}
      onChange={({ target }) => setSearch({ ...Object.fromEntries(search), [key]: target.value })}
    >
      {options.map(([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ))}
    </Select>
  )
  const named = (names: string[]): [string, string][] => names.map((name) => [name, name])
  const filters = (
    <div className="flex flex-wrap gap-2">
      {workspaces.length > 1 && filter('workspace', workspace, named(workspaces))}
      {filter('agent', agent ?? '', [['', words.allAgents], ...named(choices)])}
      {filter('range', range, Object.entries(words.ranges))}
    </div>
  )
  return (
    <>
      <Section title={t.overview.tabs.activity} actions={filters}>
        <Loaded query={stats}>
          {(figures) => (
            <div className="flex flex-col gap-3">
              <Figures stats={figures} />
              <TurnCharts stats={figures} range={range} />
            </div>
          )}
        </Loaded>
      </Section>
      <Section title={t.agents.title} hint={words.agentsHint}>
        <AgentList />
      </Section>
      <Section title={t.overview.spend.title} hint={t.overview.spend.hint}>
        <Spend days={range === '30d' ? 30 : 7} workspace={workspace} agent={agent} />
      </Section>
    </>
  )
}

export default function Activity(): ReactNode {
  return <Loaded query={useRead('agents.list', {})}>{({ items }) => <Charts agents={items} />}</Loaded>
}
