/** Gives a person new links for the connections that their calls wait for. */
import { type Principal, principalId, quote } from '@turnkeep/contracts'
import { type ConnectionRequestRow, openConnectionRequests, type Sql } from '@turnkeep/db'
import { Effect } from 'effect'
import { query, type StoreError } from '../../core/database/store.ts'
import type { NodeServices } from '../../core/node/node.ts'
import { formatInvitation, invite } from '../connections/invitation.ts'
import { sendNewLink } from '../outbox/connection-asks.ts'
import { directRouteTo } from '../outbox/direct-routes.ts'
import type { Command } from './command.ts'

const NOTHING_WAITS = 'Nothing waits for you to connect an account.'

/** The newest request for each source. */
async function requestsOf(db: Sql, workspaceId: string, sender: Principal): Promise<ConnectionRequestRow[]> {
  const requests = await openConnectionRequests(db, workspaceId, [principalId(sender)])
  return [...new Map(requests.map((request) => [request.source, request])).values()]
}

/** Its reply is stored, and others may read it, so the links go by DM. */
export const connectCommand: Command = {
  summary: 'Get a new link for an account that waits to be connected.',
  async run({ conversation, sender, turnId: commandId, config }) {
    const { db, row } = conversation
    const { workspaceId } = row
    const requests = await requestsOf(db, workspaceId, sender)
    if (requests.length === 0) return NOTHING_WAITS
    const sources = requests.map(({ source }) => quote(source)).join(' and ')
    const route = await directRouteTo(db, config, { workspaceId, principal: sender }, { orLinked: false })
    if (!route)
      return `Connect ${sources} on the console’s Connections page, or with "turnkeep connections connect".`
    for (const { conversationId, turnId, source } of requests) {
      const key = `connection ${commandId} ${source}`
      await sendNewLink.send(conversation, workspaceId, { conversationId, turnId, source, key, to: route })
    }
    return `I am sending you a direct message about ${sources}.`
  },
}

/** For a slash command, whose answer only its sender sees. The answer must not be stored. */
export const answerWithLinks: (
  workspaceId: string,
  sender: Principal,
) => Effect.Effect<string, StoreError, NodeServices> = Effect.fnUntraced(function* (workspaceId, sender) {
  const requests = yield* query((db) => requestsOf(db, workspaceId, sender))
  const invitations = yield* Effect.forEach(requests, (request) => invite(request, sender))
  return invitations.map(formatInvitation).join('\n\n') || NOTHING_WAITS
})
