import { type Person, quote } from '@turnkeep/contracts'
import { addIdentity, findPerson, findPersonId, insertAudit, listPeople, type PersonRow } from '@turnkeep/db'
import { Effect } from 'effect'
import { type Handlers, mapList } from '../api/handler.ts'
import { notFound, refuse } from '../refusal.ts'
import { query, transaction } from '../store.ts'
import { workspaceOf } from './caller.ts'

function toPerson({ id, workspaceId, identities, createdAt }: PersonRow): Person {
  return { id, workspace: workspaceId, identities, createdAt: createdAt.toISOString() }
}

export const peopleHandlers: Handlers<'people.list' | 'people.link'> = {
  'people.list': (caller, input) =>
    query((db) => listPeople(db, workspaceOf(caller, input.workspace), input)).pipe(
      Effect.map(mapList(toPerson)),
    ),

  'people.link': (caller, { id, ...identity }) =>
    transaction(async ({ tx }) => {
      const person = await findPerson(tx, workspaceOf(caller), id)
      if (!person) throw notFound('person', id)
      const { workspaceId, identities } = person
      if (identities.some(({ issuer, user }) => issuer === identity.issuer && user === identity.user))
        return toPerson(person)
      await addIdentity(tx, person, identity)
      if ((await findPersonId(tx, workspaceId, identity)) !== person.id) {
        throw refuse(
          'conflict',
          `${quote(identity.user)} of ${quote(identity.issuer)} is already another person.`,
        )
      }
      await insertAudit(tx, {
        workspaceId,
        actor: caller.principal,
        what: 'person.linked',
        target: id,
        detail: identity,
      })
      return toPerson({ ...person, identities: [...identities, identity] })
    }),
}
