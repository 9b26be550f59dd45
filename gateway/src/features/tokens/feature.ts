import { randomUUID } from 'node:crypto'
import type { Principal, Token } from '@turnkeep/contracts'
import { mapList } from '@turnkeep/contracts'
import {
  ensurePerson,
  findToken,
  hashJson,
  insertAudit,
  insertTicket,
  insertToken,
  listTokens,
  revokeToken,
  type Sql,
  type TokenRow,
} from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { disabled, findDisabled } from '../../access/disabled.ts'
import { decideTerms } from '../../access/minting.ts'
import { notFound } from '../../access/refusal.ts'
import { newSecret } from '../../access/secrets.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { ActiveConfig } from '../../core/node/node.ts'

const TICKET_LIFE_MS = 30_000

function toToken({ id, workspaceId, name, principal, agents, ...times }: TokenRow): Token {
  return {
    id,
    workspace: workspaceId,
    name,
    role: principal.role,
    principal,
    agents,
    createdAt: times.createdAt.toISOString(),
    expiresAt: times.expiresAt?.toISOString() ?? null,
    revokedAt: times.revokedAt?.toISOString() ?? null,
  }
}

const isApp = (caller: Caller): boolean => caller.principal.role === 'app'

function audit(
  db: Sql,
  caller: Caller,
  what: string,
  { id, workspaceId, name, principal }: TokenRow,
): Promise<void> {
  return insertAudit(db, {
    workspaceId,
    actor: caller.principal,
    what,
    target: id,
    detail: { name, role: principal.role },
  })
}

const tokenHandlers: Handlers<
  'me.get' | 'tokens.create' | 'tokens.list' | 'tokens.revoke' | 'tickets.create'
> = {
  'me.get': ({ name, workspace, principal }) =>
    Effect.succeed({ name, workspace, principal, role: principal.role }),

  'tokens.create': Effect.fnUntraced(function* (caller, input) {
    const { identity, ...terms } = yield* decideTerms(caller, input, (yield* ActiveConfig).config)
    const { name, role } = input
    const secret = newSecret()
    return yield* transaction(async ({ db }) => {
      const principal: Principal = identity
        ? { kind: 'person', personId: await ensurePerson(db, terms.workspaceId, identity), ...identity, role }
        : { kind: 'service', name, role }
      if (await findDisabled(db, terms.workspaceId, principal, { lock: true })) throw disabled()
      const parentId = isApp(caller) ? caller.tokenId : null
      const row = await insertToken(db, {
        ...terms,
        id: randomUUID(),
        name,
        hash: hashJson(secret),
        principal,
        parentId,
      })
      await audit(db, caller, 'token.created', row)
      return { ...toToken(row), token: secret }
    })
  }),

  'tokens.list': (caller, input) =>
    query((db) => listTokens(db, visibleTo(caller, 'token', input.workspace), input)).pipe(
      Effect.map(mapList(toToken)),
    ),

  'tokens.revoke': (caller, { id }) =>
    transaction(async ({ db, hint }) => {
      const token = await findToken(db, visibleTo(caller, 'token'), id)
      if (!token) throw notFound('token', id)
      const revoked = await revokeToken(db, token)
      for (const each of revoked) hint({ kind: 'revoked', key: each.id })
      const changed = revoked.find((each) => each.id === token.id)
      if (changed) await audit(db, caller, 'token.revoked', changed)
      return toToken(changed ?? token)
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
