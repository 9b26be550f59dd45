import { type DisabledPerson, principalId, privateTo } from '@turnkeep/contracts'
import {
  beginErasure,
  findPerson,
  forgetIdentities,
  insertAudit,
  markDisabled,
  markEnabled,
  type PersonRow,
  peopleLeftByLinking,
  peopleWithUserIds,
  type Sql,
} from '@turnkeep/db'
import { Effect } from 'effect'
import { type Caller, hasServerToken, workspaceOf } from '../../access/caller.ts'
import { isOwner } from '../../access/console-person.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { Api, Handlers } from '../../core/api/handler.ts'
import { query, transaction } from '../../core/database/store.ts'
import { endAccessAndWork } from './disabling.ts'
import { erase } from './erasing.ts'
import { onlyForServerToken, toPerson } from './identities.ts'
import { listMintedTokens } from './minted-tokens.ts'

const readPerson: (caller: Caller, id: string) => Api<PersonRow> = Effect.fnUntraced(function* (caller, id) {
  return (yield* query((db) => findPerson(db, workspaceOf(caller), id))) ?? (yield* notFound('person', id))
})

/** Refuses to take a person with whom the caller would lock out itself, or the owner of the server's token. */
const readPersonToDisable = Effect.fnUntraced(function* (caller: Caller, id: string) {
  const person = yield* readPerson(caller, id)
  if (principalId(caller.principal) === privateTo(person.id))
    return yield* refuse('conflict', 'This would lock you out. Ask another admin.')
  if (person.identities.some(isOwner) && !hasServerToken(caller)) return yield* onlyForServerToken()
  return person
})

/** The people that linking left behind are this person too. They come first, so that a repeat still finds them. */
const withFormerSelves = Effect.fnUntraced(function* (caller: Caller, person: PersonRow) {
  const former = yield* query((db) => peopleLeftByLinking(db, person))
  return [...(yield* Effect.forEach(former, ({ id }) => readPerson(caller, id))), person]
})

/** `selves` were read before the disabling, as an erasure takes their identities away. */
const describeDisabled = Effect.fnUntraced(function* (
  caller: Caller,
  person: PersonRow,
  selves: PersonRow[],
) {
  const disabledSelves = yield* Effect.forEach(selves, ({ id, identities }) =>
    Effect.map(readPerson(caller, id), (row) => ({ ...row, identities })),
  )
  const users = person.identities.map(({ user }) => user)
  const namesakes = yield* query((db) => peopleWithUserIds(db, person.workspaceId, users))
  return {
    ...toPerson(yield* readPerson(caller, person.id)),
    ...(yield* query((db) => listMintedTokens(db, disabledSelves))),
    namesakes: namesakes.filter(({ disabledAt }) => !disabledAt).map(toPerson),
  } satisfies DisabledPerson
})

function audit(db: Sql, { principal: actor }: Caller, what: string, person: PersonRow): Promise<void> {
  return insertAudit(db, { workspaceId: person.workspaceId, actor, what, target: person.id, detail: {} })
}

/** Disabling and erasing are uninterruptible, so that a caller who hangs up leaves neither half done. */
export const peopleHandlers: Handlers<'people.disable' | 'people.enable' | 'people.erase'> = {
  'people.disable': Effect.fnUntraced(function* (caller, { id }) {
    const target = yield* readPersonToDisable(caller, id)
    const selves = yield* withFormerSelves(caller, target)
    for (const person of selves) {
      yield* transaction(async ({ db }) => {
        if (await markDisabled(db, person)) await audit(db, caller, 'person.disabled', person)
      })
      yield* endAccessAndWork(person, caller.principal)
    }
    return yield* describeDisabled(caller, target, selves)
  }, Effect.uninterruptible),

  'people.enable': Effect.fnUntraced(function* (caller, { id }) {
    const person = yield* readPerson(caller, id)
    if (person.erasingAt && !person.erasedAt)
      return yield* refuse('conflict', 'This person is being erased. Try again when that is done.')
    for (const each of yield* withFormerSelves(caller, person)) {
      // The disabling may have broken off. Finish it, so that no token which it missed works again.
      if (each.disabledAt) yield* endAccessAndWork(each, caller.principal)
      yield* transaction(async ({ db }) => {
        const enable = each.erasedAt ? forgetIdentities : markEnabled
        if (await enable(db, each)) await audit(db, caller, 'person.enabled', each)
      })
    }
    return toPerson(yield* readPerson(caller, id))
  }),

  'people.erase': Effect.fnUntraced(function* (caller, { id }) {
    const target = yield* readPersonToDisable(caller, id)
    const selves = yield* withFormerSelves(caller, target)
    for (const person of selves) {
      yield* transaction(async ({ db }) => {
        await beginErasure(db, person)
        if (!person.erasingAt) await audit(db, caller, 'person.erased', person)
      })
    }
    for (const person of selves) yield* erase(person, caller.principal)
    return yield* describeDisabled(caller, target, selves)
  }, Effect.uninterruptible),
}
