/**
 * Exports finished spans by OTLP. This file and the OpenTelemetry SDK are loaded only if the config has `tracing`.
 */
import { randomBytes } from 'node:crypto'
import { hostname } from 'node:os'
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from '@opentelemetry/api'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { resourceFromAttributes } from '@opentelemetry/resources'
import {
  BasicTracerProvider,
  BatchSpanProcessor,
  type SpanExporter,
  TraceIdRatioBasedSampler,
} from '@opentelemetry/sdk-trace-base'
import type { TracingConfig } from '@turnkeep/contracts'
import { createAgent, proxyFor } from '@turnkeep/runtime/network'
import type { NodeInfo } from '../../core/node/node.ts'

/** A stopping node waits this long for its last spans. */
const EXPORT_TIMEOUT_MS = 3000
const EXPORT_INTERVAL_MS = 1000

export interface EndedSpan {
  name: string
  /** It is a call to another service. */
  isClient?: boolean
  traceId: string
  /** Random when left out. */
  spanId?: string
  parentId: string | undefined
  /** A related span in another trace. */
  link?: { traceId: string; spanId: string } | undefined
  /** The span's duration. It ends when it is recorded. */
  ms: number
  attributes: Record<string, string | number | undefined>
  /** An error code and not a message, which could contain users' text. */
  error?: string | undefined
}

export interface Tracer {
  record(span: EndedSpan): void
  close(): Promise<void>
}

/** `onHealth` is called with the problem when exports begin to fail, and with undefined when they work again. */
export function openTracer(
  { url, headers, sample, serviceName }: TracingConfig,
  { id, role, version }: NodeInfo['Service'],
  onHealth: (problem: string | undefined) => void,
): Tracer {
  const address = new URL(url)
  if (address.pathname === '/') address.pathname = '/v1/traces'
  const otlp = new OTLPTraceExporter({
    url: address.href,
    headers,
    timeoutMillis: EXPORT_TIMEOUT_MS,
    // The exporter's own agent, which also reads OpenTelemetry's variables for certificates, knows no proxy.
    httpAgentOptions: proxyFor(address) && ((protocol) => createAgent(protocol, { keepAlive: true })),
  })
  let isFailing = false
  const exporter: SpanExporter = {
    shutdown: () => otlp.shutdown(),
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        const hasFailed = result.code !== 0
        if (hasFailed !== isFailing) onHealth(hasFailed ? (result.error?.message ?? 'refused') : undefined)
        isFailing = hasFailed
        done(result)
      }),
  }

  let next: Pick<EndedSpan, 'traceId' | 'spanId'> = { traceId: '' }
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({
      'service.name': serviceName,
      'service.version': version,
      'service.instance.id': id,
      'host.name': hostname(),
      'turnkeep.role': role,
    }),
    // The sampler uses only the trace id, so all nodes sample the same turns.
    sampler: new TraceIdRatioBasedSampler(sample),
    idGenerator: {
      generateTraceId: () => next.traceId,
      generateSpanId: () => next.spanId ?? randomBytes(8).toString('hex'),
    },
    spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: EXPORT_INTERVAL_MS })],
  })
  const tracer = provider.getTracer('turnkeep', version)

  return {
    record(span) {
      const { name, isClient, traceId, parentId, link, ms, attributes, error } = span
      const parent =
        parentId === undefined
          ? ROOT_CONTEXT
          : trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED })
      next = span
      const now = Date.now()
      const started = tracer.startSpan(
        name,
        {
          kind: isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
          startTime: new Date(now - ms),
          attributes: { ...attributes, 'error.type': error },
          links: link && [{ context: { ...link, traceFlags: TraceFlags.SAMPLED } }],
        },
        parent,
      )
      if (error) started.setStatus({ code: SpanStatusCode.ERROR, message: error })
      started.end(new Date(now))
    },
    close: () => provider.shutdown().catch(() => {}),
  }
}
