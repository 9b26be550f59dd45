/** What a new token may be. It never reaches further than the one that mints it. */
import { type Config, type Input, Name, parseDuration, quote } from '@turnkeep/contracts'
import { findPersonId, type Sql, tokensOfUser } from '@turnkeep/db'
import { Effect } from 'effect'
import { z } from 'zod'
import { agentsOf, type Caller, chooseAgent, hasServerToken, SERVER_NAME } from './caller.ts'
import { isOwner } from './console-person.ts'
import { type Refusal, refuse } from './refusal.ts'
import { isSignInToken } from './sign-in-identity.ts'

const HOUR_MS = 3_600_000
const APP_DEFAULT_LIFE_MS = HOUR_MS
const MAX_APP_LIFE_MS = 30 * 24 * HOUR_MS
const MAX_LIFE_MS = 100 * 366 * 24 * HOUR_MS

const IsoTime = z.union([z.iso.datetime({ offset: true }), z.iso.date()])

type Request = Input<'tokens.create'>

export interface TokenTerms {
  workspaceId: string
  agents: string[] | null
  expiresAt: Date | null
}

function expiry(caller: Caller, { expires }: Request): Effect.Effect<Date | null, Refusal> {
  const byApp = caller.principal.role === 'app'
  const now = Date.now()
  if (expires === undefined) return Effect.succeed(byApp ? new Date(now + APP_DEFAULT_LIFE_MS) : null)
  const life = IsoTime.safeParse(expires).success ? Date.parse(String(expires)) - now : parseDuration(expires)
  const invalid = (why: string): Refusal =>
    refuse('invalid_request', `expires: ${quote(String(expires))} ${why}.`)
  if (life === undefined) return invalid('is neither a duration, such as 12h, nor an ISO time with a zone')
  if (life <= 0) return invalid('is not in the future')
  if (byApp && life > MAX_APP_LIFE_MS) return invalid('is more than the 30 days that an app can grant')
  return life > MAX_LIFE_MS ? invalid('is more than 100 years away') : Effect.succeed(new Date(now + life))
}

function reasonToRefuse(
  caller: Caller,
  { name, role, user, agents, issuer = caller.name }: Request,
): Refusal | undefined {
  if (caller.principal.role === 'app' && (role !== 'user' || issuer !== caller.name)) {
    return refuse('forbidden', 'An app token mints only "user" tokens, for its own users.')
  }
  if (user !== undefined && isOwner({ issuer, user }) && !hasServerToken(caller))
    return refuse('forbidden', 'Only the server’s own token can mint a token for its owner.')
  if (role === 'user' && user === undefined)
    return refuse('invalid_request', 'user: A "user" token needs one.')
  if (role === 'app' && user !== undefined) {
    return refuse('invalid_request', 'user: An "app" token is no person. It names a user with each message.')
  }
  if (role === 'executor' && caller.agents !== null)
    return refuse(
      'forbidden',
      'Any agent may use an executor, so a token that is limited to some cannot mint one.',
    )
  if (role === 'executor' && (user ?? agents) !== undefined)
    return refuse(
      'invalid_request',
      'An "executor" token has no "user" or "agents". An agent’s config names its executors.',
    )
  const [nameIssue] = (role === 'executor' && Name.safeParse(name).error?.issues) || []
  if (nameIssue) return refuse('invalid_request', `name: ${nameIssue.message}.`)
  // A name is an issuer, and these are the server's own and those of the surfaces.
  if (role !== 'user' && (name === SERVER_NAME || name.includes(':'))) {
    return refuse('invalid_request', `name: "${SERVER_NAME}" and names with a colon are reserved.`)
  }
  return undefined
}

export const decideTerms = Effect.fnUntraced(function* (
  caller: Caller,
  request: Request,
  config: Config,
): Effect.fn.Return<TokenTerms, Refusal> {
  const refusal = reasonToRefuse(caller, request)
  if (refusal) return yield* refusal

  const first = yield* chooseAgent(agentsOf(caller, config, request.workspace), request.agents?.[0])
  const reachable = agentsOf(caller, config, first.workspace)
  for (const name of request.agents ?? []) yield* chooseAgent(reachable, name)
  const inherited = request.role === 'user' ? [first.name] : caller.agents && [...caller.agents]

  return {
    workspaceId: first.workspace,
    agents: request.agents ?? inherited,
    expiresAt: yield* expiry(caller, request),
  }
})

/**
 * The issuer of a new token's user, if the request names none. It is the minting token's name, except that a second
 * admin who mints the same name for the same user id means the same person as the first did.
 */
export async function defaultIssuer(
  db: Sql,
  caller: Caller,
  workspaceId: string,
  token: { name: string; user: string },
): Promise<string> {
  if (caller.principal.role !== 'admin') return caller.name
  if (await findPersonId(db, workspaceId, { issuer: caller.name, user: token.user })) return caller.name
  const first = (await tokensOfUser(db, workspaceId, token)).find((each) => !isSignInToken(each))
  return first?.principal.kind === 'person' ? first.principal.issuer : caller.name
}
