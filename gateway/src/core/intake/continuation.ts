/**
 * A continuation is a later turn that nobody typed: a follow-up, a signal, a handoff, or the result of background work.
 * It enters through intake like any message, with the whole authority of the turn that gave rise to it.
 */
import type { Config, Envelope, Route } from '@turnkeep/contracts'
import { ENVELOPE_VERSION, markToPassOn, NO_LINEAGE } from '@turnkeep/contracts'
import type { ConversationRow, Maker, StoredEnvelope, TurnRow } from '@turnkeep/db'
import { decodeEnvelope, findMessageStops, lockConversation } from '@turnkeep/db'
import { Predicate } from 'effect'
import { z } from 'zod'
import type { Transaction } from '../database/store.ts'
import type { Job } from '../jobs/job.ts'
import { defineJob } from '../jobs/job.ts'
import { markOf } from '../transcript/marks.ts'
import { changeConversation } from '../turns/locked-conversation.ts'
import { takeTurnFromRoot } from './allowance.ts'
import { intake } from './intake.ts'

/** A chain of turns that nobody asked for ends at this length. */
export const MAX_HOPS = 50

/** An envelope in a job's payload. `decodeEnvelope` checks it. */
export const EnvelopePayload: z.ZodType<StoredEnvelope> = z.custom<StoredEnvelope>(Predicate.isObject)

/** What a notice calls a continuation, where that is not the name of its source. */
const SOURCE_NOUNS: Record<string, string> = {
  child: 'delegated task’s report',
  work: 'change of a work item',
}

/**
 * Gives a continuation its turn, or leaves a notice that says why it has none. `turnId` is the turn that it comes from,
 * and `whyUnwanted` is a reason of the caller's own to drop it, as a clause that follows "because".
 */
export async function continueConversation(
  tx: Transaction,
  envelope: Envelope,
  config: Config,
  from: { turnId: string | null; whyUnwanted?: string | undefined } = { turnId: null },
): Promise<void> {
  const { conversation: target, workspace: workspaceId, source, lineage = NO_LINEAGE } = envelope
  const row = 'id' in target ? await lockConversation(tx.db, { id: target.id, workspaceId }) : undefined
  if (!row) return
  const isStopped = (await findMessageStops(tx.db, row, [source.id ?? ''])).length > 0
  const why =
    from.whyUnwanted ??
    (isStopped ? 'it was stopped' : await takeTurnFromRoot(tx, workspaceId, lineage, config))
  if (why === undefined) return void (await intake(tx, envelope, config))
  const text = `A ${SOURCE_NOUNS[source.name] ?? source.name} was dropped, because ${why}.`
  // `sequel` is the stored word for a continuation.
  await changeConversation(tx, row, async ({ append }) =>
    append({ type: 'notice', turnId: from.turnId, data: { code: 'sequel_dropped', text } }),
  )
}

/** Continues a conversation in a transaction of its own, for a cause that has locked another conversation or the board. */
export const continueLater: Job<StoredEnvelope> = defineJob(
  'intake',
  EnvelopePayload,
  (tx, _workspaceId, stored, config) => continueConversation(tx, decodeEnvelope(stored), config),
)

/** Policy goes on seeing the surface where the work began. */
function oneHopOn({ authority, lineage, route }: Maker & { route: Route }): Maker {
  return {
    authority: { ...authority, policySurface: authority.policySurface ?? route.surface },
    lineage: {
      ancestors: [],
      root: lineage.root,
      hops: lineage.hops + 1,
      mark: lineage.mark,
      timezone: lineage.timezone,
    },
  }
}

/** What a turn of this conversation passes on to any turn that it gives rise to. */
export function inheritedFrom(turn: TurnRow, conversation: ConversationRow): Maker {
  const { root = { turnId: turn.id, agent: conversation.agent } } = turn.lineage
  return oneHopOn({ ...turn, lineage: { ...turn.lineage, root, mark: markToPassOn(markOf(conversation)) } })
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
    ...oneHopOn(from),
    conversation: { id: from.conversationId },
    route: from.route,
    lane: 'background',
    mode: 'followup',
    owed: true,
    content: { text },
  }
}

/** A continuation's text is a line in brackets that says why it came, and then its note, if it has one. */
export function noteOf({ content: { text } }: StoredEnvelope): string {
  return text.slice(text.indexOf('\n') + 1)
}
