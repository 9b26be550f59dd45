/** Messages that a turn or the gateway itself gives rise to. They take the one way in, like any other. */
import { ENVELOPE_VERSION, Envelope, type Mandate } from '@turnkeep/contracts'
import type { TurnRow } from '@turnkeep/db'
import { defineJob, type Job } from '../jobs/job.ts'
import { intake } from './intake.ts'

/** A chain of turns that nobody asked for ends here. */
export const MAX_HOPS = 50

export const intakeLater: Job<Envelope> = defineJob(
  'intake',
  Envelope,
  (tx, _workspaceId, envelope, config) => intake(tx, envelope, config),
)

export type Forebear = Pick<
  TurnRow,
  'workspaceId' | 'conversationId' | 'principal' | 'tokenId' | 'route' | 'mandate'
>

/** What a turn passes on to any turn that it gives rise to: it never has more rights. */
export function inherited({ mandate: { tools, surface, hops = 0 }, route }: Forebear): Mandate {
  return { tools, surface: surface ?? route.surface, hops: hops + 1 }
}

/** A later turn in the same conversation, for the same principal and route, however full its queue is. */
export function continuationOf(turn: Forebear, source: Required<Envelope['source']>, text: string): Envelope {
  return {
    version: ENVELOPE_VERSION,
    workspace: turn.workspaceId,
    source,
    sender: turn.principal,
    tokenId: turn.tokenId,
    conversation: { id: turn.conversationId },
    route: turn.route,
    lane: 'background',
    mode: 'followup',
    owed: true,
    mandate: inherited(turn),
    content: { text },
  }
}
