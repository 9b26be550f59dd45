import type { Agent, BudgetUse } from '@turnkeep/contracts'
import { Bot } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Empty, InlineError, Loaded } from '../ui/states.tsx'
import { type Column, Table } from '../ui/table.tsx'
import { BudgetMeter } from './budget.tsx'
import { AgentStatus, PauseSwitch } from './pause.tsx'

export const FIGURES_MS = 15_000

export function AgentList(): ReactNode {
  const agents = useRead('agents.list', {})
  const budgets = useRead('budgets.list', {}, { everyMs: FIGURES_MS })
  const words = t.agents
  const spendOf = ({ name }: Agent): BudgetUse | undefined =>
    budgets.data?.items.find(({ agent }) => agent === name)
  const spansWorkspaces = new Set(agents.data?.items.map(({ workspace }) => workspace)).size > 1
  const columns: Column<Agent>[] = [
    {
      header: words.agent,
      cell: (agent) => (
        <div className="flex flex-wrap items-center gap-x-2">
          <Link to={`/agents/${agent.name}`} className="wrap-anywhere py-0.5 font-medium hover:underline">
            {agent.name}
          </Link>
          <AgentStatus agent={agent} />
          {spansWorkspaces && <span className="text-soft">{agent.workspace}</span>}
        </div>
      ),
    },
    { header: words.today.tokens, cell: (agent) => <BudgetMeter use={spendOf(agent)} of="tokens" /> },
    {
      header: words.today.cost,
      wideOnly: true,
      cell: (agent) => <BudgetMeter use={spendOf(agent)} of="cost" />,
    },
  ]
  if (useMay('agents.pause'))
    columns.push({
      header: words.actions,
      className: 'w-px whitespace-nowrap',
      cell: (agent) => <PauseSwitch agent={agent} />,
    })
  return (
    <Loaded query={agents}>
      {({ items }) => (
        <>
          <InlineError error={budgets.error} />
          <Table
            label={words.title}
            columns={columns}
            rows={items}
            keyOf={({ name }) => name}
            empty={<Empty icon={Bot} title={words.none} hint={words.noneHint} />}
          />
        </>
      )}
    </Loaded>
  )
}
