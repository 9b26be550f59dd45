import { randomUUID } from 'node:crypto'
import type { Principal, Token } from '@turnkeep/contracts'
import {
  ensurePerson,
  findToken,
  insertAudit,
  insertTicket,
  insertToken,
  listTokens,
  revokeToken,
  type Sql,
  type TokenReach,
  type TokenRow,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Handlers, mapList } from '../api/handler.ts'
import { digest } from '../digest.ts'
import { Self } from '../node/self.ts'
import { disabled, findBarred } from '../people/barred.ts'
import { notFound } from '../refusal.ts'
import { query, transaction } from '../store.ts'
import { newSecret } from './authenticate.ts'
import { type Caller, workspaceOf } from './caller.ts'
import { decideTerms } from './minting.ts'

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

function tokenReach(caller: Caller, workspace?: string): TokenReach {
  return { workspaceId: workspaceOf(caller, workspace), usersOf: isApp(caller) ? caller.name : undefined }
}

function audit(
  tx: Sql,
  caller: Caller,
  what: string,
  { id, workspaceId, name, principal }: TokenRow,
): Promise<void> {
  return insertAudit(tx, {
    workspaceId,
    actor: caller.principal,
    what,
    target: id,
    detail: { name, role: principal.role },
  })
}

export const tokenHandlers: Handlers<
  'me.get' | 'tokens.create' | 'tokens.list' | 'tokens.revoke' | 'tickets.create'
> = {
  'me.get': ({ name, workspace, principal }) =>
    Effect.succeed({ name, workspace, principal, role: principal.role }),

  'tokens.create': Effect.fnUntraced(function* (caller, input) {
    const { identity, ...terms } = yield* decideTerms(caller, input, (yield* Self).config)
    const { name, role } = input
    const secret = newSecret()
    return yield* transaction(async ({ tx }) => {
      const principal: Principal = identity
        ? { kind: 'person', personId: await ensurePerson(tx, terms.workspaceId, identity), ...identity, role }
        : { kind: 'service', name, role }
      if (await findBarred(tx, terms.workspaceId, principal, { lock: true })) throw disabled()
      const parentId = isApp(caller) ? caller.tokenId : null
      const row = await insertToken(tx, {
        ...terms,
        id: randomUUID(),
        name,
        hash: digest(secret),
        principal,
        parentId,
      })
      await audit(tx, caller, 'token.created', row)
      return { ...toToken(row), token: secret }
    })
  }),

  'tokens.list': (caller, input) =>
    query((db) => listTokens(db, tokenReach(caller, input.workspace), input)).pipe(
      Effect.map(mapList(toToken)),
    ),

  'tokens.revoke': (caller, { id }) =>
    transaction(async ({ tx, hint }) => {
      const token = await findToken(tx, tokenReach(caller), id)
      if (!token) throw notFound('token', id)
      const revoked = await revokeToken(tx, token)
      for (const each of revoked) hint({ kind: 'revoked', key: each.id })
      const changed = revoked.find((each) => each.id === token.id)
      if (changed) await audit(tx, caller, 'token.revoked', changed)
      return toToken(changed ?? token)
    }),

  'tickets.create': ({ tokenId, sessionId = null, workspace }) =>
    query(async (db) => {
      const ticket = newSecret()
      const expiresAt = await insertTicket(
        db,
        { hash: digest(ticket), workspaceId: workspace, tokenId, sessionId },
        TICKET_LIFE_MS,
      )
      return { ticket, expiresAt: expiresAt.toISOString() }
    }),
}
