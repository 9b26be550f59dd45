/** The trace that a request is part of. Intake stores it with the turn, so whichever node runs the turn can join it. */
import type { CallerSpan } from '@turnkeep/contracts'
import { Context } from 'effect'

/** W3C Trace Context. Only a later version may have more fields, and no id may be all zeros. */
const TRACEPARENT =
  /^(?!ff)(?!00.{53}.)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}(?:-|$)/

/** A header that is not valid counts as none, as the standard asks. */
export function parseTraceparent(header: string | undefined): CallerSpan | undefined {
  const [, traceId, spanId] = TRACEPARENT.exec(header ?? '') ?? []
  return traceId && spanId ? { traceId, spanId } : undefined
}

/** Set while an HTTP request with a `traceparent` is served, if the config has `tracing`. */
export const CallerTrace: Context.Reference<CallerSpan | undefined> = Context.Reference<
  CallerSpan | undefined
>('turnkeep/CallerTrace', { defaultValue: () => undefined })
