/** Every node works out a turn's trace and spans from ids that it has anyway, so nothing is stored or passed on. */
import type { Mandate } from '@turnkeep/contracts'

const hexOf = (uuid: string): string => uuid.replaceAll('-', '')

/** A child is in the trace of the turn that began the work. */
export function traceIdOf(turnId: string, mandate: Mandate = {}): string {
  return hexOf(mandate.ancestors?.[0]?.turnId ?? turnId)
}

/** Of the turn as a whole, or of one of its attempts. */
export function spanIdOf(turnId: string, attempt = 0): string {
  return (BigInt(`0x${hexOf(turnId).slice(16)}`) ^ BigInt(attempt)).toString(16).padStart(16, '0')
}
