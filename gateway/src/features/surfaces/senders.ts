/** Who a sender on a surface is, and whether they are let in. */
import { isTimezone, type Principal, type SurfaceEvent, type UserProfile } from '@turnkeep/contracts'
import { ensurePerson, setGroupAbsences } from '@turnkeep/db'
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
  timezone: string | undefined
  isAdmitted: boolean
}

export function cleanName(name: string | undefined): string | undefined {
  return (
    truncate((name ?? '').replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ').trim(), MAX_NAME_CHARS) ||
    undefined
  )
}

/** Undefined if the surface cannot look people up. */
export function lookUpUser(
  { surface, groups }: OpenedSurface,
  user: string,
): Effect.Effect<UserProfile | undefined, DeliveryError> {
  return callSurface(LOOKUP_TIMEOUT_MS, (signal) => surface.lookUp?.(user, groups, signal))
}

/** The groups that the config names, other than `groups`. */
export function absencesOf(opened: OpenedSurface, groups: readonly string[] = []): string[] {
  return opened.groups.filter((group) => !groups.includes(group))
}

/** Fails if the sender's groups cannot be looked up, since a rule may deny one of those groups. */
export const recogniseSender: (
  opened: OpenedSurface,
  happening: SurfaceEvent,
) => Effect.Effect<RecognisedSender, DeliveryError | StoreError, Store> = Effect.fnUntraced(
  function* (opened, happening) {
    const { settings, issuer, ref } = opened
    const { sender, channel, isDirect } = happening
    const lookUp = lookUpUser(opened, sender.id)
    const found = yield* opened.groups.length > 0
      ? lookUp
      : sender.name && !opened.surface.hasTimezones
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
    const timezone = found?.timezone && isTimezone(found.timezone) ? found.timezone : undefined
    if (!isDirect) return { identity, timezone, isAdmitted: isListed(settings.allow.channels, channel) }
    return {
      identity,
      timezone,
      isAdmitted: yield* query((db) => mayMessageDirectly(db, ref, settings, identity)),
    }
  },
)

export function personOf(
  opened: OpenedSurface,
  { identity }: RecognisedSender,
): Effect.Effect<Person, StoreError, Store> {
  const { workspaceId } = opened.ref
  return query(async (db) => {
    const personId = await ensurePerson(db, workspaceId, identity)
    if (opened.groups.length > 0)
      await setGroupAbsences(db, workspaceId, identity, absencesOf(opened, identity.groups))
    return { ...identity, personId }
  })
}
