/**
 * A browser is used by a person, even if it signed in with a service's token. So a session of such a token acts as a
 * "console person": their chats are private, and rules that name the service still apply to them (`namesOf`). All tokens
 * with the same name and role have the same console person, so rotating a token loses nothing.
 */
import type { Identity, Principal } from '@turnkeep/contracts'
import { Role } from '@turnkeep/contracts'
import { ensurePerson, type Sql } from '@turnkeep/db'
import { type Caller, hasServerToken, SERVER_NAME } from './caller.ts'

type Service = Extract<Principal, { kind: 'service' }>

/** No token that speaks for users can have a colon in its name, so none can speak for a console person. */
const ISSUER_PREFIX = 'console:'

/** The console person of the server's own token. */
const OWNER: Identity = { issuer: ISSUER_PREFIX + SERVER_NAME, user: 'owner' }

export const isOwner = ({ issuer, user }: Identity): boolean => issuer === OWNER.issuer && user === OWNER.user

/** The caller as its console person, who is made on first sight. A caller that is a person already stays as it is. */
export async function asConsolePerson(db: Sql, caller: Caller): Promise<Caller> {
  if (caller.principal.kind === 'person') return caller
  const { name, role } = caller.principal
  const identity = hasServerToken(caller) ? OWNER : { issuer: ISSUER_PREFIX + role, user: name }
  const personId = await ensurePerson(db, caller.workspace, identity)
  return { ...caller, principal: { kind: 'person', personId, ...identity, role, serviceToken: name } }
}

/** The services with whose tokens a person of these identities signs in. The server is never one of them. */
export function servicesOf(identities: readonly Identity[]): Service[] {
  return identities.flatMap(({ issuer, user }) => {
    const role = Role.options.find((each) => issuer === ISSUER_PREFIX + each)
    return role ? [{ kind: 'service', name: user, role }] : []
  })
}
