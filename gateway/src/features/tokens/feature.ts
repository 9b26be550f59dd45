import { randomUUID } from 'node:crypto'
import type { Input, Principal } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import {
  ensurePerson,
  findToken,
  hashJson,
  insertAudit,
  insertTicket,
  insertToken,
  listTokens,
  lockUnlessRevoked,
  peopleWithUserIds,
  type Sql,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, hasServerToken, serverCaller } from '../../access/caller.ts'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { decideTerms, defaultIssuer } from '../../access/minting.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import { newSecret } from '../../access/secrets.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { revokeAndAudit } from './revoking.ts'
import { toToken } from './view.ts'

const TICKET_LIFE_MS = 30_000

async function principalOfNewToken(
  db: Sql,
  caller: Caller,
  workspaceId: string,
  { name, role, user, issuer }: Input<'tokens.create'>,
): Promise<Principal> {
  if (user === undefined) return { kind: 'service', name, role }
  const identity = { issuer: issuer ?? (await defaultIssuer(db, caller, workspaceId, { name, user })), user }
  return { kind: 'person', personId: await ensurePerson(db, workspaceId, identity), ...identity, role }
}

const tokenHandlers: Handlers<
  'me.get' | 'tokens.create' | 'tokens.issuers' | 'tokens.list' | 'tokens.revoke' | 'tickets.create'
> = {
  'me.get': ({ name, workspace, principal }) =>
    Effect.succeed({ name, workspace, principal, role: principal.role }),

  'tokens.create': Effect.fnUntraced(function* (caller, input) {
    const { config } = yield* ActiveConfig
    const terms = yield* decideTerms(caller, input, config)
    const { workspaceId } = terms
    const { name, role } = input
    const secret = newSecret()
    return yield* transaction(async ({ db }) => {
      // An app needs no lock, as its users' tokens count as revoked whenever their parent is.
      const isApp = caller.principal.role === 'app'
      if (!isApp && caller.tokenId !== null && !(await lockUnlessRevoked(db, caller.tokenId)))
        throw refuse('unauthorized', 'The token was revoked. Ask an admin for a new one.')
      const principal = await principalOfNewToken(db, caller, workspaceId, input)
      if (await findDisabled(db, workspaceId, principal, { lock: true })) throw disabled()
      const row = await insertToken(db, {
        ...terms,
        id: randomUUID(),
        name,
        hash: hashJson(secret),
        principal,
        parentId: isApp ? caller.tokenId : null,
        // The server's token is never revoked, so what it mints in the console does not depend on its person either.
        mintedBy: (hasServerToken(caller) ? serverCaller(config) : caller).principal,
        mintedWith: caller.tokenId,
      })
      const entry = { workspaceId, actor: caller.principal, target: row.id, detail: { name, role } }
      await insertAudit(db, { ...entry, what: 'token.created' })
      return { ...toToken(row), token: secret }
    })
  }),

  'tokens.issuers': (caller, { workspace = caller.workspace, ...token }) =>
    query(async (db) => {
      const identities = (await peopleWithUserIds(db, workspace, [token.user])).flatMap(
        (each) => each.identities,
      )
      return {
        default: await defaultIssuer(db, caller, workspace, token),
        known: identities.filter(({ user }) => user === token.user).map(({ issuer }) => issuer),
      }
    }),

  'tokens.list': (caller, input) =>
    query((db) => listTokens(db, visibleTo(caller, 'token', input.workspace), input)).pipe(
      Effect.map(mapList(toToken)),
    ),

  'tokens.revoke': (caller, { id }) =>
    transaction(async (tx) => {
      const token = await findToken(tx.db, visibleTo(caller, 'token'), id)
      if (!token) throw notFound('token', id)
      return toToken((await revokeAndAudit(tx, token, caller.principal)) ?? token)
    }),

  'tickets.create': ({ tokenId, sessionId = null, workspace }) =>
    query(async (db) => {
      const ticket = newSecret()
      const expiresAt = await insertTicket(
        db,
        { hash: hashJson(ticket), workspaceId: workspace, tokenId, sessionId },
        TICKET_LIFE_MS,
      )
      return { ticket, expiresAt: expiresAt.toISOString() }
    }),
}

/** Mints, lists and revokes tokens, and gives browsers tickets for a WebSocket. */
export const tokensFeature: Feature<keyof typeof tokenHandlers> = {
  handlers: tokenHandlers,
}
