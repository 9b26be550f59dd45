/** Trace and span ids are derived from turn ids, so every node computes the same ones. Only a caller's are stored. */
import type { Lineage } from '@turnkeep/contracts'
import { NO_LINEAGE } from '@turnkeep/contracts'

const hexOf = (uuid: string): string => uuid.replaceAll('-', '')

/** A child turn belongs to the trace of its topmost ancestor, which is the caller's if one was given. */
export function traceIdOf(turnId: string, lineage: Lineage = NO_LINEAGE): string {
  return lineage.trace?.traceId ?? hexOf(lineage.ancestors[0]?.turnId ?? turnId)
}

/** The span of the whole turn or, with `attempt`, of one attempt. */
export function spanIdOf(turnId: string, attempt = 0): string {
  return (BigInt(`0x${hexOf(turnId).slice(16)}`) ^ BigInt(attempt)).toString(16).padStart(16, '0')
}
