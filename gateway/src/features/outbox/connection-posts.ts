/** The message that gives a person their link to connect. Each try makes a new link, which only the platform gets. */
import type { Post } from '@turnkeep/contracts'
import { type ClaimedDelivery, findTurn } from '@turnkeep/db'
import { Effect } from 'effect'
import { query, retryWhileUnavailable } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { invite } from '../connections/invitation.ts'
import { postOf, splitText } from './claimed-delivery.ts'
import { requestsFor } from './connection-asks.ts'
import type { DeliveryError } from './delivery-error.ts'
import type { DeliveryTarget } from './targets.ts'

/** Undefined if nothing waits for the connection any more, or its person has been disabled. */
export const buildConnectionPost: (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
) => Effect.Effect<Post | undefined, DeliveryError, NodeServices> = Effect.fnUntraced(
  function* (delivery, target) {
    const { id, workspaceId, turnId, text: source } = delivery
    if (turnId === null) return undefined
    const [turn, [request]] = yield* retryWhileUnavailable(
      query((db) =>
        Promise.all([
          findTurn(db, { workspaceId }, turnId),
          requestsFor(db, workspaceId, { turnId, source }),
        ]),
      ),
    )
    if (!turn || !request) return undefined
    const inviting = invite(request, turn.authority.principal)
    const invitation = yield* retryWhileUnavailable(
      Effect.catchTag(inviting, 'Refusal', () => Effect.undefined),
    )
    if (!invitation) return undefined

    const work = turn.origin.kind === 'schedule' ? 'A schedule of yours' : 'Your request'
    // Slack takes a message that starts with a slash for a command of its own.
    const command = target.settings.type === 'slack' ? '!connect' : '/connect'
    const lines = [
      `${work} is waiting. ${invitation.text}`,
      ...(invitation.url ? [`<${invitation.url}>`] : []),
      `For a new link, send me \`${command}\`.`,
    ]
    const parts = yield* splitText(delivery, target, lines.join('\n\n'))
    return postOf(delivery, { key: `${id}.1`, text: parts.join('\n') })
  },
)
