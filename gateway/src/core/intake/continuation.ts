/**
 * A continuation is a later turn that nobody typed: a follow-up, a signal, a handoff, or the result of background work.
 * It enters through intake like any message, with the whole authority of the turn that gave rise to it.
 */
import type { Envelope, Route } from '@turnkeep/contracts'
import { ENVELOPE_VERSION } from '@turnkeep/contracts'
import type { Maker, StoredEnvelope, TurnRow } from '@turnkeep/db'
import { decodeEnvelope } from '@turnkeep/db'
import { Predicate } from 'effect'
import { z } from 'zod'
import type { Job } from '../jobs/job.ts'
import { defineJob } from '../jobs/job.ts'
import { intake } from './intake.ts'

/** A chain of turns that nobody asked for ends at this length. */
export const MAX_HOPS = 50

/** An envelope in a job's payload. `decodeEnvelope` checks it. */
export const EnvelopePayload: z.ZodType<StoredEnvelope> = z.custom<StoredEnvelope>(Predicate.isObject)

/** Accepts an envelope in a transaction of its own, for a cause that has locked another conversation. */
export const intakeJob: Job<StoredEnvelope> = defineJob(
  'intake',
  EnvelopePayload,
  (tx, _workspaceId, stored, config) => intake(tx, decodeEnvelope(stored), config),
)

/** What a turn passes on to any turn that it gives rise to. Policy goes on seeing the surface where the work began. */
export function inheritedFrom({ authority, lineage, route }: Maker & { route: Route }): Maker {
  return {
    authority: { ...authority, policySurface: authority.policySurface ?? route.surface },
    lineage: { ancestors: [], hops: lineage.hops + 1 },
  }
}

/** The message for a later turn in the same conversation and on the same route. A full queue does not refuse it. */
export function continuationOf(
  from: Maker & Pick<TurnRow, 'workspaceId' | 'conversationId' | 'route'>,
  source: Required<Envelope['source']>,
  text: string,
): Envelope {
  return {
    version: ENVELOPE_VERSION,
    workspace: from.workspaceId,
    source,
    ...inheritedFrom(from),
    conversation: { id: from.conversationId },
    route: from.route,
    lane: 'background',
    mode: 'followup',
    owed: true,
    content: { text },
  }
}
