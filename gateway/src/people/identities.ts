import { type Person, quote } from '@turnkeep/contracts'
import {
  addIdentity,
  findPerson,
  findPersonId,
  insertAudit,
  listPeople,
  moveIdentity,
  type PersonRow,
  revokeTokensOfIdentity,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { workspaceOf } from '../access/caller.ts'
import { type Handlers, mapList } from '../api/handler.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'

const HOW_TO_MOVE = 'With "move" it is linked all the same, and its history stays with that person.'

export function toPerson({ id, workspaceId, identities, ...times }: PersonRow): Person {
  return {
    id,
    workspace: workspaceId,
    identities,
    createdAt: times.createdAt.toISOString(),
    disabledAt: times.disabledAt?.toISOString() ?? null,
    erasedAt: times.erasedAt?.toISOString() ?? null,
  }
}

export const identityHandlers: Handlers<'people.list' | 'people.link'> = {
  'people.list': (caller, input) =>
    query((db) => listPeople(db, workspaceOf(caller, input.workspace), input)).pipe(
      Effect.map(mapList(toPerson)),
    ),

  'people.link': (caller, { id, move, ...identity }) =>
    transaction(async ({ tx }) => {
      const person = await findPerson(tx, workspaceOf(caller), id)
      if (!person) throw notFound('person', id)
      if (person.erasingAt) throw refuse('conflict', 'This person has been erased. Link it to another.')
      const { workspaceId, identities } = person
      if (identities.some(({ issuer, user }) => issuer === identity.issuer && user === identity.user))
        return toPerson(person)
      await addIdentity(tx, person, identity)
      const holder = await findPersonId(tx, workspaceId, identity)
      if (holder !== person.id) {
        const name = `${quote(identity.user)} of ${quote(identity.issuer)}`
        if (!move) throw refuse('conflict', `${name} is already another person. ${HOW_TO_MOVE}`)
        await moveIdentity(tx, person, identity)
        // They would go on speaking as the other person.
        await revokeTokensOfIdentity(tx, workspaceId, identity)
      }
      await insertAudit(tx, {
        workspaceId,
        actor: caller.principal,
        what: 'person.linked',
        target: id,
        detail: { ...identity, ...(holder !== person.id && { from: holder }) },
      })
      return toPerson({ ...person, identities: [...identities, identity] })
    }),
}
