import type { List, McpHealth, NodeHealth, SurfaceHealth } from '@turnkeep/contracts'
import { Blocks, type LucideIcon, Plug, Server } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Section } from '../ui/page.tsx'
import { Empty, InlineError, Loaded, type LoadedProps } from '../ui/states.tsx'
import { type Column, Table } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'

const words = t.overview.health

const OFTEN = { everyMs: 5000 }
const TONES = {
  ok: 'good',
  starting: 'info',
  degraded: 'warn',
  silent: 'warn',
  down: 'bad',
  unknown: 'neutral',
} as const

interface Part {
  status: keyof typeof TONES
  detail?: string | null
}

const STATUS: Column<Part> = {
  header: words.status,
  className: 'md:w-2/5',
  cell: ({ status, detail }) => (
    <>
      <Badge tone={TONES[status]}>{words.statuses[status]}</Badge>
      {detail && <p className="wrap-anywhere mt-1 whitespace-pre-wrap text-soft">{detail}</p>}
    </>
  ),
}

/** Pointing at it shows the whole id, which the logs use. */
function NodeId({ id }: { id: string }): ReactNode {
  return (
    <code title={id} className="text-soft text-xs">
      {id.slice(0, 8)}
    </code>
  )
}

const named = <Row,>(name: (row: Row) => string, note: (row: Row) => ReactNode): Column<Row> => ({
  header: words.name,
  className: 'w-1/3 md:w-1/4',
  cell: (row) => (
    <>
      <span className="mr-1 font-medium">{name(row)}</span> {note(row)}
    </>
  ),
})

const ROLES: Record<string, string> = words.roles

const NODES: Column<NodeHealth>[] = [
  named(
    ({ role }) => ROLES[role] ?? role,
    ({ id }) => <NodeId id={id} />,
  ),
  STATUS,
  { header: words.version, wideOnly: true, cell: ({ version }) => version },
  { header: words.started, wideOnly: true, cell: ({ startedAt }) => <Time at={startedAt} /> },
  {
    header: words.slots,
    right: true,
    cell: ({ running, slots }) => (slots === null ? '–' : `${running} / ${slots}`),
  },
]

const CONNECTORS: Column<SurfaceHealth>[] = [
  named(
    ({ name }) => name,
    ({ type }) => <span className="text-soft">{type}</span>,
  ),
  STATUS,
  { header: words.pending, right: true, wideOnly: true, cell: ({ pending }) => formatNumber(pending) },
  {
    header: words.dead,
    right: true,
    cell: ({ dead }) =>
      dead > 0 ? (
        <Link to="/inbox" className="link">
          {formatNumber(dead)}
        </Link>
      ) : (
        formatNumber(dead)
      ),
  },
]

const MCP_SERVERS: Column<McpHealth>[] = [
  named(
    ({ name }) => name,
    () => null,
  ),
  STATUS,
  { header: words.node, wideOnly: true, cell: ({ nodeId }) => <NodeId id={nodeId} /> },
  { header: words.tools, right: true, cell: ({ tools }) => formatNumber(tools) },
]

interface PartsProps<Row> {
  text: { title: string; none: string; noneHint: string }
  icon: LucideIcon
  query: LoadedProps<List<Row>>['query']
  columns: Column<Row>[]
  keyOf: (row: Row) => string
}

/** Health that could not be read again must not pass for current. */
function Parts<Row>({ text, icon, query, ...table }: PartsProps<Row>): ReactNode {
  return (
    <Section title={text.title}>
      {query.data && <InlineError error={query.error} />}
      <Loaded query={query}>
        {({ items }) => (
          <Table
            {...table}
            label={text.title}
            rows={items}
            empty={<Empty icon={icon} title={text.none} hint={text.noneHint} />}
          />
        )}
      </Loaded>
    </Section>
  )
}

const useHealth = () => ({
  nodes: useRead('nodes.list', {}, OFTEN),
  connectors: useRead('surfaces.list', {}, OFTEN),
  mcpServers: useRead('mcpServers.list', {}, OFTEN),
})

const lacksRuntime = (nodes: List<NodeHealth> | undefined): boolean =>
  nodes?.items.every(({ role }) => role === 'gateway') ?? false

export function useTroubleCount(): number {
  const health = useHealth()
  const parts = Object.values(health).flatMap((query): Part[] => query.data?.items ?? [])
  const troubled = parts.filter(({ status }) => TONES[status] === 'warn' || TONES[status] === 'bad')
  return troubled.length + Number(lacksRuntime(health.nodes.data))
}

export function Health(): ReactNode {
  const { nodes, connectors, mcpServers } = useHealth()
  return (
    <>
      <InlineError error={lacksRuntime(nodes.data) && words.noRuntime} />
      <Parts text={words.nodes} icon={Server} query={nodes} columns={NODES} keyOf={({ id }) => id} />
      <Parts
        text={words.connectors}
        icon={Plug}
        query={connectors}
        columns={CONNECTORS}
        keyOf={({ name }) => name}
      />
      <Parts
        text={words.mcpServers}
        icon={Blocks}
        query={mcpServers}
        columns={MCP_SERVERS}
        keyOf={({ name, nodeId }) => nodeId + name}
      />
    </>
  )
}
