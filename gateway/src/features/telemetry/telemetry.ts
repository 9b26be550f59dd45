/** Records a node's work as metrics and spans. Each event is recorded after it has ended. */
import { type Config, findAgent, type Lineage } from '@turnkeep/contracts'
import type { ClaimedDelivery, ClaimedTurn, TurnRow } from '@turnkeep/db'
import { findLineage } from '@turnkeep/db'
import type { CallObserver, ObservedModelCall } from '@turnkeep/runtime'
import { Context, Effect } from 'effect'
import { query, type Store } from '../../core/database/store.ts'
import type { Metrics } from './metrics.ts'
import { modelAttributes } from './model-attributes.ts'
import { spanIdOf, traceIdOf } from './trace-ids.ts'
import type { Tracer } from './tracer.ts'

interface AcceptedMessage {
  workspace: string
  agent: string
  surface: string
  turnId: string
  lineage: Lineage | undefined
  /** The message's turn, if an earlier message opened it. */
  joined: TurnRow | undefined
  /** As `performance.now()` gave it. */
  startedAt: number
}

export type LastCall = Pick<ObservedModelCall, 'outcome'> & { endedAt: number }

export interface Recorder {
  metrics: Metrics
  /** By model: the latest call that showed whether the model is available. */
  lastCalls: ReadonlyMap<string, LastCall>
  accepted(message: AcceptedMessage): void
  attempt(turn: ClaimedTurn): CallObserver & { end(outcome: string): void }
  ended(turn: TurnRow, agent: string): void
  delivery(
    delivery: ClaimedDelivery,
    startedAt: number,
    outcome: 'ok' | 'failed',
  ): Effect.Effect<void, never, Store>
}

/** Undefined only outside a node. */
export const Telemetry: Context.Reference<Recorder | undefined> = Context.Reference<Recorder | undefined>(
  'turnkeep/Telemetry',
  { defaultValue: () => undefined },
)

const msSince = (startedAt: number): number => performance.now() - startedAt
/** Never negative, although the database's clock may be ahead of this node's. */
const ageOf = ({ createdAt }: TurnRow): number => Math.max(0, Date.now() - createdAt.getTime())

export function createRecorder(
  metrics: Metrics,
  tracer: Tracer | undefined,
  active: { config: Config },
): Recorder {
  const lastCalls = new Map<string, LastCall>()
  return {
    metrics,
    lastCalls,

    accepted({ workspace, agent, surface, turnId, lineage, joined, startedAt }) {
      metrics.messages.inc({ workspace, agent })
      if (!tracer) return
      const ofTurn = { traceId: traceIdOf(turnId, joined?.lineage ?? lineage), spanId: spanIdOf(turnId) }
      // A turn is in one trace only, so the caller of a message that joins it gets a link to it.
      const ofCaller = joined && lineage?.trace
      const { traceId, spanId: parentId } = ofCaller ?? ofTurn
      tracer.record({
        name: 'intake',
        traceId,
        parentId,
        link: ofCaller && ofTurn,
        ms: msSince(startedAt),
        attributes: { 'turnkeep.surface': surface },
      })
    },

    attempt(turn) {
      const { id, workspaceId: workspace, agent, attempt, lineage } = turn
      const claimedAt = performance.now()
      const parentSpan = () => ({ traceId: traceIdOf(id, lineage), parentId: spanIdOf(id, attempt) })
      if (attempt === 1) metrics.startDelay.observe({ workspace }, ageOf(turn) / 1000)
      return {
        modelCall(call) {
          const { model, purpose, outcome, usage, source } = call
          const ms = msSince(call.startedAt)
          if (outcome === 'ok' || call.isOutage) lastCalls.set(model, { outcome, endedAt: performance.now() })
          metrics.modelCalls.observe({ model, outcome }, ms / 1000)
          for (const counter of source === 'estimated'
            ? [metrics.tokens, metrics.estimatedTokens]
            : [metrics.tokens]) {
            counter.inc({ workspace, agent, model, kind: 'input' }, usage.inputTokens)
            counter.inc({ workspace, agent, model, kind: 'output' }, usage.outputTokens)
          }
          if (!tracer) return
          const described = modelAttributes(active.config, model)
          tracer.record({
            name: `${described['gen_ai.operation.name']} ${described['gen_ai.request.model']}`,
            isClient: true,
            ...parentSpan(),
            ms,
            attributes: {
              ...described,
              'gen_ai.conversation.id': turn.conversationId,
              'gen_ai.usage.input_tokens': usage.inputTokens,
              'gen_ai.usage.output_tokens': usage.outputTokens,
              'gen_ai.usage.cache_read.input_tokens': usage.cacheReadTokens,
              'gen_ai.usage.cache_creation.input_tokens': usage.cacheWriteTokens,
              'turnkeep.model': model,
              'turnkeep.usage': source,
              'turnkeep.purpose': purpose,
            },
            error: outcome === 'ok' ? undefined : outcome,
          })
        },
        toolCall({ tool, actionId, startedAt, outcome }) {
          metrics.toolCalls.observe({ tool, outcome }, msSince(startedAt) / 1000)
          tracer?.record({
            name: `execute_tool ${tool}`,
            ...parentSpan(),
            ms: msSince(startedAt),
            attributes: {
              'gen_ai.operation.name': 'execute_tool',
              'gen_ai.tool.name': tool,
              'gen_ai.tool.type': 'function',
              'turnkeep.action.id': actionId,
            },
            error: outcome === 'ok' || outcome === 'pending' ? undefined : outcome,
          })
        },
        end: (outcome) =>
          tracer?.record({
            name: 'attempt',
            traceId: traceIdOf(id, lineage),
            spanId: spanIdOf(id, attempt),
            parentId: spanIdOf(id),
            ms: msSince(claimedAt),
            attributes: { 'turnkeep.attempt': attempt, 'turnkeep.outcome': outcome },
          }),
      }
    },

    ended(turn, agent) {
      const { id, workspaceId: workspace, status, lineage } = turn
      const parent = lineage.ancestors.at(-1)
      metrics.turns.observe({ workspace, agent, status }, ageOf(turn) / 1000)
      if (!tracer) return
      const model = findAgent(active.config, agent)?.model
      const described = model === undefined ? undefined : modelAttributes(active.config, model)
      tracer.record({
        name: `invoke_agent ${agent}`,
        traceId: traceIdOf(id, lineage),
        spanId: spanIdOf(id),
        parentId: parent ? spanIdOf(parent.turnId) : lineage.trace?.spanId,
        ms: ageOf(turn),
        attributes: {
          'gen_ai.operation.name': 'invoke_agent',
          'gen_ai.provider.name': described?.['gen_ai.provider.name'],
          'gen_ai.request.model': described?.['gen_ai.request.model'],
          'gen_ai.agent.name': agent,
          'gen_ai.conversation.id': turn.conversationId,
          'turnkeep.workspace': workspace,
          'turnkeep.turn.id': id,
          'turnkeep.outcome': status,
        },
        error: status === 'failed' ? turn.error?.code : undefined,
      })
    },

    delivery: Effect.fnUntraced(function* ({ workspaceId, surface, turnId, kind }, startedAt, outcome) {
      metrics.deliveries.observe({ surface, outcome }, msSince(startedAt) / 1000)
      if (!tracer || turnId === null) return
      // A delivery does not carry its turn's trace, so tracing costs it one read.
      const lineage = yield* query((db) => findLineage(db, { id: turnId, workspaceId })).pipe(
        Effect.orElseSucceed(() => undefined),
      )
      tracer.record({
        name: `deliver ${surface}`,
        traceId: traceIdOf(turnId, lineage),
        parentId: spanIdOf(turnId),
        ms: msSince(startedAt),
        attributes: { 'turnkeep.surface': surface, 'turnkeep.kind': kind },
        error: outcome === 'ok' ? undefined : outcome,
      })
    }),
  }
}
