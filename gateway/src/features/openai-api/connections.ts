/** What a client is told while a turn waits for a connection. A chat application has no other way to show a link. */
import { type Principal, principalId, quote } from '@turnkeep/contracts'
import { connectionRequestsOfTurn, SHARED_HOLDER, type TurnRow } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { formatInvitation, invite } from '../connections/invitation.ts'

export interface ConnectionWait {
  /** Completes "It waits for". */
  what: string
  /** Only for the person who must connect, or the service that speaks for them. */
  invitation?: string
}

function isCallersOwn({ principal: own, name }: Caller, waiting: Principal): boolean {
  if (own.role === 'viewer' || waiting.kind !== 'person') return false
  return own.kind === 'person'
    ? principalId(own) === principalId(waiting)
    : waiting.issuer === name && waiting.role === 'user'
}

/** One for each source. */
export const describeConnectionWaits: (caller: Caller, turn: TurnRow) => Api<ConnectionWait[]> =
  Effect.fnUntraced(function* (caller, turn) {
    const { principal } = turn.authority
    const requests = yield* query((db) => connectionRequestsOfTurn(db, turn))
    const waits: ConnectionWait[] = []
    for (const [source, request] of new Map(requests.map((each) => [each.source, each]))) {
      if (request.holder === SHARED_HOLDER) waits.push({ what: `an admin to connect ${quote(source)}` })
      else if (!isCallersOwn(caller, principal))
        waits.push({ what: `its sender to connect ${quote(source)}` })
      else
        waits.push({
          what: `you to connect ${quote(source)}`,
          invitation: formatInvitation(yield* invite(request, principal)),
        })
    }
    return waits
  })
