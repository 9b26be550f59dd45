import type { List, NodeHealth, PartHealth } from '@turnkeep/contracts'
import { type ItemFlags, invocation } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { type Columns, formatTable } from '../terminal/table.ts'
import { formatTime, jsonLine, printable } from '../terminal/text.ts'

const MAX_COUNTED = 1000

const nodeColumns: Columns<NodeHealth> = {
  NODE: ({ id }) => id.slice(0, 8),
  ROLE: ({ role }) => role,
  HOST: ({ host }) => host,
  STATUS: ({ status }) => status,
  VERSION: ({ version }) => version,
  TURNS: ({ running, slots }) => (slots === null ? null : `${running}/${slots}`),
  SINCE: ({ startedAt }) => formatTime(startedAt),
}

const partColumns: Columns<PartHealth & { kind: string }> = {
  PART: ({ kind }) => kind,
  NAME: ({ name }) => name,
  STATUS: ({ status }) => status,
  DETAIL: ({ detail }) => detail,
}

const countOf = ({ items, next }: List<unknown>): string => `${items.length}${next ? '+' : ''}`

export async function status(flags: ItemFlags): Promise<void> {
  const { url, client } = await connect(flags)
  const [capabilities, nodes, { open, total }, approvals, alerts] = await Promise.all([
    client.capabilities.get({}),
    client.nodes.list({}),
    client.stats.get({}),
    client.approvals.list({ status: 'pending', limit: MAX_COUNTED }),
    client.alerts.list({ limit: MAX_COUNTED }),
  ])
  if (flags.json) {
    const waiting = { approvals: approvals.items.length, alerts: alerts.items.length }
    process.stdout.write(
      jsonLine({ url, capabilities, nodes: nodes.items, open, lastDay: total, ...waiting }),
    )
    return
  }

  const { version, turns, agents, models, mcpServers, surfaces, sandbox } = capabilities
  const kinds = {
    agent: agents,
    model: models,
    mcp: mcpServers,
    openapi: capabilities.openapi ?? [],
    surface: surfaces,
    sandbox: sandbox ? [{ name: 'shell', ...sandbox }] : [],
  }
  const parts = Object.entries(kinds).flatMap(([kind, all]) => all.map((part) => ({ kind, ...part })))
  const median = total.medianMs === null ? '' : `, median ${(total.medianMs / 1000).toFixed(1)} s`
  const summary = [
    `Turnkeep ${version} at ${url}${turns.detail ? `. ${turns.detail}` : ''}`,
    '',
    `Now        ${open.running} running, ${open.queued} queued, ${open.waiting} waiting`,
    `Last 24 h  ${total.completed} completed, ${total.failed} failed, ${total.cancelled} cancelled${median}`,
    `Approvals  ${countOf(approvals)} pending`,
    `Alerts     ${countOf(alerts)} open`,
  ]
  const hasProblem = parts.some(({ status }) => status === 'down' || status === 'degraded')
  const advice = hasProblem ? `\n"${invocation()} doctor" gives the fixes.\n` : ''
  const tables = [formatTable(nodeColumns, nodes.items), formatTable(partColumns, parts)].join('\n')
  process.stdout.write(`${printable(summary.join('\n'))}\n\n${tables}${advice}`)
}
