/** Every node works out a turn's trace and spans from ids that it has anyway, so nothing is stored or passed on. */
import type { Lineage } from '@turnkeep/contracts'
import { NO_LINEAGE } from '@turnkeep/contracts'

const hexOf = (uuid: string): string => uuid.replaceAll('-', '')

/** A child is in the trace of the turn that began the work. */
export function traceIdOf(turnId: string, lineage: Lineage = NO_LINEAGE): string {
  return hexOf(lineage.ancestors[0]?.turnId ?? turnId)
}

/** Of the turn as a whole, or of one of its attempts. */
export function spanIdOf(turnId: string, attempt = 0): string {
  return (BigInt(`0x${hexOf(turnId).slice(16)}`) ^ BigInt(attempt)).toString(16).padStart(16, '0')
}
