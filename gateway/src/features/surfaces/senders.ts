/** Who a sender on a surface is, and whether they are let in. */
import type { Principal, SurfaceEvent } from '@turnkeep/contracts'
import { ensurePerson } from '@turnkeep/db'
import { truncate } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { isInAllowList, isListed, mayMessageDirectly } from '../../access/surface-lists.ts'
import { query, type Store, type StoreError } from '../../core/database/store.ts'
import { callSurface, type DeliveryError } from '../outbox/delivery-error.ts'
import type { OpenedSurface } from './opened.ts'

const LOOKUP_TIMEOUT_MS = 10_000
const MAX_NAME_CHARS = 80

export type Person = Extract<Principal, { kind: 'person' }>

export interface RecognisedSender {
  /** The principal without its `personId`. A person's row is created only for a sender who gets to act. */
  identity: Omit<Person, 'personId'>
  isAdmitted: boolean
}

export function cleanName(name: string | undefined): string | undefined {
  return (
    truncate((name ?? '').replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ').trim(), MAX_NAME_CHARS) ||
    undefined
  )
}

/** Fails if the sender's groups cannot be looked up, since a rule may deny one of those groups. */
export const recogniseSender: (
  opened: OpenedSurface,
  happening: SurfaceEvent,
) => Effect.Effect<RecognisedSender, DeliveryError | StoreError, Store> = Effect.fnUntraced(
  function* (opened, happening) {
    const { surface, settings, issuer, ref } = opened
    const { sender, channel, isDirect } = happening
    const lookUp = callSurface(LOOKUP_TIMEOUT_MS, (signal) =>
      surface.lookUp?.(sender.id, opened.groups, signal),
    )
    const found = yield* opened.groups.length > 0
      ? lookUp
      : sender.name
        ? Effect.undefined
        : Effect.orElseSucceed(lookUp, () => undefined)
    const groups = opened.groups.filter((group) => found?.groups.includes(group))

    const identity: RecognisedSender['identity'] = {
      kind: 'person',
      issuer,
      user: sender.id,
      role: isInAllowList(settings.operators, { user: sender.id, groups }) ? 'operator' : 'user',
      displayName: cleanName(sender.name ?? found?.name),
      ...(groups.length > 0 && { groups }),
    }
    if (!isDirect) return { identity, isAdmitted: isListed(settings.allow.channels, channel) }
    return { identity, isAdmitted: yield* query((db) => mayMessageDirectly(db, ref, settings, identity)) }
  },
)

export function personOf(
  { ref }: OpenedSurface,
  { identity }: RecognisedSender,
): Effect.Effect<Person, StoreError, Store> {
  return query(async (db) => ({ ...identity, personId: await ensurePerson(db, ref.workspaceId, identity) }))
}
