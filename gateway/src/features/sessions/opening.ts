/** Makes sessions and one-time links. Only a hash of a secret is stored. */
import { SIGN_IN_PAGE } from '@turnkeep/contracts'
import { hashJson, insertAudit, insertSession, type SessionRow, type Sql, takeSession } from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { newSecret, proofOf } from '../../access/secrets.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { sessionSecret, setSessionCookie } from '../../core/api/session-cookie.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'

const LINK_LIFE_MS = 15 * 60_000

async function createSession(
  db: Sql,
  { tokenId, workspace }: Caller,
  { kind, lifeMs, serverToken }: { kind: SessionRow['kind']; lifeMs: number; serverToken: string },
): Promise<SessionRow & { secret: string }> {
  const secret = newSecret(kind)
  const proof = tokenId === null ? proofOf(secret, serverToken) : null
  const session = { workspaceId: workspace, kind, hash: hashJson(secret), tokenId, proof }
  return { ...(await insertSession(db, session, lifeMs)), secret }
}

/** Ends the session whose cookie the request carries, if any, and its streams and sockets. */
export const closeSession: (exchange: Exchange) => Api<boolean> = Effect.fnUntraced(function* (exchange) {
  const secret = sessionSecret(exchange.env.incoming)
  if (secret === undefined) return false
  return yield* transaction(async ({ db, hint }) => {
    const session = await takeSession(db, 'cookie', hashJson(secret))
    if (session) hint({ kind: 'revoked', key: session.id })
    return session !== undefined
  })
})

/** Signs the browser in as the caller, in place of whoever it was. */
export const openSession: (
  exchange: Exchange,
  caller: Caller,
  how: { by: 'token' | 'link' | 'oidc'; lifeMs: number },
) => Api<Date> = Effect.fnUntraced(function* (exchange, caller, { by, lifeMs }) {
  const [{ config }, { token: serverToken }] = [yield* ActiveConfig, yield* NodeInfo]
  yield* closeSession(exchange)
  const session = yield* transaction(async ({ db }) => {
    await insertAudit(db, {
      workspaceId: caller.workspace,
      actor: caller.principal,
      what: 'session.opened',
      target: caller.tokenId ?? caller.name,
      detail: { by },
    })
    return createSession(db, caller, { kind: 'cookie', lifeMs, serverToken })
  })
  setSessionCookie(exchange, config, session)
  return session.expiresAt
})

export const createLink = Effect.fnUntraced(function* (caller: Caller) {
  const { token: serverToken } = yield* NodeInfo
  const link = yield* query((db) =>
    createSession(db, caller, { kind: 'link', lifeMs: LINK_LIFE_MS, serverToken }),
  )
  return { path: `${SIGN_IN_PAGE}#link=${link.secret}`, expiresAt: link.expiresAt.toISOString() }
})

export const linkHandlers: Handlers<'signInLinks.create'> = {
  // A session that could make links could renew itself for ever.
  'signInLinks.create': (caller) =>
    caller.sessionId === undefined
      ? createLink(caller)
      : refuse('forbidden', 'A browser that is signed in cannot make a link. Send a token.'),
}
