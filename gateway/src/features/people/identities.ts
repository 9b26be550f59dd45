import { mapList, type Person, quote } from '@turnkeep/contracts'
import {
  addIdentity,
  findPerson,
  findPersonId,
  insertAudit,
  listPeople,
  moveIdentity,
  type PersonRow,
  readPersonState,
  revokeTokensOfIdentity,
  setPersonTimezone,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { hasServerToken, workspaceOf } from '../../access/caller.ts'
import { isOwner } from '../../access/console-person.ts'
import { notFound, type Refusal, refuse } from '../../access/refusal.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'

const HOW_TO_MOVE = 'With "move" it is linked all the same, and its history stays with that person.'

export const onlyForServerToken = (): Refusal =>
  refuse('forbidden', 'The owner signs in with the server’s own token. Only that token may change them.')

export function toPerson({ id, workspaceId, identities, timezone, ...times }: PersonRow): Person {
  return {
    id,
    workspace: workspaceId,
    identities,
    timezone,
    createdAt: times.createdAt.toISOString(),
    disabledAt: times.disabledAt?.toISOString() ?? null,
    erasedAt: times.erasedAt?.toISOString() ?? null,
  }
}

export const identityHandlers: Handlers<'people.list' | 'people.update' | 'people.link'> = {
  'people.list': (caller, input) =>
    query((db) => listPeople(db, workspaceOf(caller, input.workspace), input)).pipe(
      Effect.map(mapList(toPerson)),
    ),

  'people.update': (caller, { id, timezone }) =>
    transaction(async ({ db }) => {
      const person = await findPerson(db, workspaceOf(caller), id)
      if (!person) throw notFound('person', id)
      // With the lock, an erasure that starts now waits, and then finds the zone.
      if ((await readPersonState(db, person, { lock: true }))?.erasingAt)
        throw refuse('conflict', 'This person has been erased.')
      await setPersonTimezone(db, person, timezone)
      const { workspaceId } = person
      await insertAudit(db, {
        workspaceId,
        actor: caller.principal,
        what: 'person.updated',
        target: id,
        detail: {},
      })
      return toPerson({ ...person, timezone })
    }),

  'people.link': (caller, { id, move, ...identity }) =>
    transaction(async ({ db }) => {
      const person = await findPerson(db, workspaceOf(caller), id)
      if (!person) throw notFound('person', id)
      if (isOwner(identity) && !hasServerToken(caller)) throw onlyForServerToken()
      if (person.erasingAt) throw refuse('conflict', 'This person has been erased. Link it to another.')
      const { workspaceId, identities } = person
      if (identities.some(({ issuer, user }) => issuer === identity.issuer && user === identity.user))
        return toPerson(person)
      await addIdentity(db, person, identity)
      const holder = await findPersonId(db, workspaceId, identity)
      if (holder !== person.id) {
        const name = `${quote(identity.user)} of ${quote(identity.issuer)}`
        if (!move) throw refuse('conflict', `${name} is already another person. ${HOW_TO_MOVE}`)
        await moveIdentity(db, person, identity)
        // Those tokens would go on speaking as the person that the identity has left.
        await revokeTokensOfIdentity(db, workspaceId, identity)
      }
      await insertAudit(db, {
        workspaceId,
        actor: caller.principal,
        what: 'person.linked',
        target: id,
        detail: { ...identity, ...(holder !== person.id && { from: holder }) },
      })
      return toPerson({ ...person, identities: [...identities, identity] })
    }),
}
