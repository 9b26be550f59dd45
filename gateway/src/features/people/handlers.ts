import { principalId, privateTo } from '@turnkeep/contracts'
import {
  beginErasure,
  findPerson,
  forgetIdentities,
  insertAudit,
  markDisabled,
  markEnabled,
  type PersonRow,
  peopleLeftByLinking,
  type Sql,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, workspaceOf } from '../../access/caller.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { windDown } from './disabling.ts'
import { erase } from './erasing.ts'
import { toPerson } from './identities.ts'

const readPerson: (caller: Caller, id: string) => Api<PersonRow> = Effect.fnUntraced(function* (caller, id) {
  return (yield* query((db) => findPerson(db, workspaceOf(caller), id))) ?? (yield* notFound('person', id))
})

const readOther = Effect.fnUntraced(function* (caller: Caller, id: string) {
  const person = yield* readPerson(caller, id)
  if (principalId(caller.principal) !== privateTo(person.id)) return person
  return yield* refuse('conflict', 'This would lock you out. Ask another admin.')
})

/** What a link left behind is theirs too. It comes first, so that a repeat still finds it. */
const withFormerSelves = Effect.fnUntraced(function* (caller: Caller, person: PersonRow) {
  const former = yield* query((db) => peopleLeftByLinking(db, person))
  return [...(yield* Effect.forEach(former, ({ id }) => readPerson(caller, id))), person]
})

function audit(db: Sql, { principal: actor }: Caller, what: string, person: PersonRow): Promise<void> {
  return insertAudit(db, { workspaceId: person.workspaceId, actor, what, target: person.id, detail: {} })
}

/** A caller who hangs up does not leave either half done. */
export const peopleHandlers: Handlers<'people.disable' | 'people.enable' | 'people.erase'> = {
  'people.disable': Effect.fnUntraced(function* (caller, { id }) {
    for (const person of yield* withFormerSelves(caller, yield* readOther(caller, id))) {
      yield* transaction(async ({ db }) => {
        if (await markDisabled(db, person)) await audit(db, caller, 'person.disabled', person)
      })
      yield* windDown(person, caller.principal)
    }
    return toPerson(yield* readPerson(caller, id))
  }, Effect.uninterruptible),

  'people.enable': Effect.fnUntraced(function* (caller, { id }) {
    const person = yield* readPerson(caller, id)
    if (person.erasingAt && !person.erasedAt)
      return yield* refuse('conflict', 'This person is being erased. Try again when that is done.')
    for (const each of yield* withFormerSelves(caller, person)) {
      // If their disabling broke off, no token that it missed may come back to life.
      if (each.disabledAt) yield* windDown(each, caller.principal)
      yield* transaction(async ({ db }) => {
        const enable = each.erasedAt ? forgetIdentities : markEnabled
        if (await enable(db, each)) await audit(db, caller, 'person.enabled', each)
      })
    }
    return toPerson(yield* readPerson(caller, id))
  }),

  'people.erase': Effect.fnUntraced(function* (caller, { id }) {
    const selves = yield* withFormerSelves(caller, yield* readOther(caller, id))
    for (const person of selves) {
      yield* transaction(async ({ db }) => {
        await beginErasure(db, person)
        if (!person.erasingAt) await audit(db, caller, 'person.erased', person)
      })
    }
    for (const person of selves) yield* erase(person, caller.principal)
    return toPerson(yield* readPerson(caller, id))
  }, Effect.uninterruptible),
}
