/** A node's Prometheus metrics. No label contains users' text, and the config bounds each label's values. */
import type { Backlog } from '@turnkeep/db'
import { Counter, Gauge, Histogram, Registry } from 'prom-client'

const BUCKETS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300, 1800]

export function createMetrics() {
  const registry = new Registry()
  const described = <L extends string>(name: string, help: string, labelNames: L[]) => ({
    name: `turnkeep_${name}`,
    help,
    labelNames,
    registers: [registry],
  })
  const seconds = <L extends string>(name: string, help: string, labels: L[]): Histogram<L> =>
    new Histogram({ ...described(`${name}_seconds`, help, labels), buckets: BUCKETS })
  const gauge = (name: string, help: string, labels: string[] = []): Gauge =>
    new Gauge(described(name, help, labels))

  function backlogGauge(
    name: string,
    help: string,
    of: Backlog['kind'],
    figure: 'count' | 'oldestSeconds',
    statuses = [''],
  ) {
    const hasStatus = statuses.length > 1
    const metric = gauge(name, help, hasStatus ? ['workspace', 'status'] : ['workspace'])
    return (workspaces: readonly string[], backlogs: readonly Backlog[]): void => {
      metric.reset()
      for (const workspace of workspaces) {
        for (const status of statuses) {
          const found = backlogs.find(
            (each) => each.kind === of && each.workspace === workspace && each.status === status,
          )
          metric.set({ workspace, ...(hasStatus && { status }) }, found?.[figure] ?? 0)
        }
      }
    }
  }
  const setters = [
    backlogGauge('queue_turns', 'Turns that wait only for a free slot.', 'queue', 'count'),
    backlogGauge('queue_age_seconds', 'How long the oldest of them has waited.', 'queue', 'oldestSeconds'),
    backlogGauge('open_turns', 'Turns that have not ended.', 'turns', 'count', [
      'queued',
      'running',
      'waiting',
    ]),
    backlogGauge('approvals_pending', 'Approvals that wait for a person.', 'approvals', 'count'),
    backlogGauge(
      'approvals_age_seconds',
      'How long the oldest of them has waited.',
      'approvals',
      'oldestSeconds',
    ),
    backlogGauge('outbox_deliveries', 'Deliveries that wait, and dead letters.', 'outbox', 'count', [
      'pending',
      'dead',
    ]),
    backlogGauge(
      'outbox_age_seconds',
      'How long the oldest delivery has waited.',
      'outbox',
      'oldestSeconds',
      ['pending'],
    ),
    backlogGauge('alerts_open', 'Alerts that are open.', 'alerts', 'count'),
  ]

  return {
    registry,
    /** Sets the gauges that are read from the database. With no workspaces, it removes them. */
    setBacklogs(workspaces: readonly string[], backlogs: readonly Backlog[]): void {
      for (const set of setters) set(workspaces, backlogs)
    },
    info: gauge('node_info', 'Always 1.', ['version', 'role']),
    databaseUp: gauge('database_up', 'Whether this scrape could read the database.'),
    memory: gauge('resident_memory_bytes', 'The memory of this process.'),
    messages: new Counter(
      described('messages_total', 'Messages that this node accepted.', ['workspace', 'agent']),
    ),
    tokens: new Counter(
      described('model_tokens_total', 'Tokens of this node’s model calls.', [
        'workspace',
        'agent',
        'model',
        'kind',
      ]),
    ),
    estimatedTokens: new Counter(
      described('model_estimated_tokens_total', 'The part of model_tokens_total that is an estimate.', [
        'workspace',
        'agent',
        'model',
        'kind',
      ]),
    ),
    startDelay: seconds('turn_start_delay', 'From a turn’s first message to its first claim.', ['workspace']),
    turns: seconds('turn_duration', 'From a turn’s first message to its end.', [
      'workspace',
      'agent',
      'status',
    ]),
    modelCalls: seconds('model_call_duration', 'Each try of a model call.', ['model', 'outcome']),
    toolCalls: seconds('tool_call_duration', 'Each try of a tool call.', ['tool', 'outcome']),
    deliveries: seconds('delivery_duration', 'Each try of a delivery.', ['surface', 'outcome']),
  }
}

export type Metrics = ReturnType<typeof createMetrics>
