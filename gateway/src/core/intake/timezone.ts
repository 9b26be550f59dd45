/** A turn's time zone is the one that came with its message or lineage, and otherwise the last one that its person had. */
import { type Envelope, NO_LINEAGE } from '@turnkeep/contracts'
import { type PersonState, setPersonTimezone, type Writer } from '@turnkeep/db'

export function withTimezone(envelope: Envelope, timezone: string | undefined): Envelope {
  const { lineage = NO_LINEAGE } = envelope
  return lineage.timezone === timezone ? envelope : { ...envelope, lineage: { ...lineage, timezone } }
}

/**
 * Gives the envelope with its turn's zone, and remembers a zone that the person has just sent. Background work carries the
 * zone of a schedule or of an earlier time, which says nothing of where the person is now.
 */
export async function settleTimezone(
  tx: Writer,
  envelope: Envelope,
  person: PersonState | undefined,
): Promise<Envelope> {
  const {
    authority: { principal },
    lineage,
    lane,
    workspace: workspaceId,
  } = envelope
  if (!person || principal.kind !== 'person') return envelope
  if (person.erasingAt) return withTimezone(envelope, undefined)
  if (lineage?.timezone === undefined) return withTimezone(envelope, person.timezone ?? undefined)
  if (lane === 'interactive' && lineage.hops === 0 && lineage.timezone !== person.timezone)
    await setPersonTimezone(tx, { id: principal.personId, workspaceId }, lineage.timezone)
  return envelope
}
