/** Works out where messages may have been missed while no gateway was connected to a surface. */
import { addressOf, formatDuration, type HistoryQuery, type Place, quote } from '@turnkeep/contracts'
import { findListener, type PlaceRow, raiseAlert, recentPlaces } from '@turnkeep/db'
import { Effect } from 'effect'
import { query, type Store, type StoreError } from '../../core/database/store.ts'
import { isFromAdmittedPlace } from './addressing.ts'
import type { OpenedSurface } from './opened.ts'

/** Fetching starts this much earlier, as the platform's clock may differ and a socket may have died unnoticed. */
const OVERLAP_MS = 60_000
/** How many places that the platform names are fetched, besides `catchUp.places`. */
export const MAX_FOUND_PLACES = 1000

type Step<A> = Effect.Effect<A, StoreError, Store>

export type PlaceOfKind = Place & { isDirect: boolean }

/** `mayBeOld` is true if the gap may reach back further than `catchUp.within`. Such old messages are not answered. */
export type Gap = Omit<HistoryQuery, 'limit'> & { isDirect: boolean; mayBeOld: boolean }

export function alertOfGap({ name, ref, settings }: OpenedSurface): Step<void> {
  const { messages, places, within } = settings.catchUp
  const detail = `After a gap, ${quote(name)} may have left messages unanswered: it fetches ${messages} for each of ${places} known places, up to ${formatDuration(within)} old.`
  return query((db) =>
    raiseAlert(db, { workspaceId: ref.workspaceId, kind: 'surface', target: `${name} gap`, detail }),
  )
}

export function gapSince(
  { settings }: OpenedSurface,
  { channel, thread, isDirect }: PlaceOfKind,
  since: Date,
): Gap {
  return {
    channel,
    thread,
    isDirect,
    since,
    mayBeOld: since.getTime() < Date.now() - settings.catchUp.within,
  }
}

/** The gaps of the listed channels, and of the places that the gateway knows. If one is named twice, the later wins. */
export const findGaps: (opened: OpenedSurface) => Step<{ since: Date; gaps: Gap[] } | undefined> =
  Effect.fnUntraced(function* (opened) {
    const { ref, settings } = opened
    const listener = yield* query((db) => findListener(db, ref))
    if (!listener) return undefined
    const since = new Date(Math.max(listener.inStepAt.getTime() - OVERLAP_MS, listener.createdAt.getTime()))
    const listed = settings.allow.channels
      .filter((channel) => channel !== '*')
      .map((channel) => gapSince(opened, { channel, isDirect: false }, since))
    const gapAt = ({ channel, thread, isDirect, cursor, updatedAt }: PlaceRow): Gap => ({
      channel,
      thread: thread || undefined,
      isDirect,
      ...(cursor === null ? { since } : { after: cursor }),
      mayBeOld: Math.min(+updatedAt, +since) < Date.now() - settings.catchUp.within,
    })
    const known = yield* query((db) => recentPlaces(db, ref, settings.catchUp.places))
    return {
      since,
      gaps: [...listed, ...known.filter((place) => isFromAdmittedPlace(opened, place)).map(gapAt)],
    }
  })

/** Every busy team has more known places than the limit, so one that has long been quiet is no reason for an alert. */
export const alertIfLeftOut: (
  opened: OpenedSurface,
  since: Date,
  covered: ReadonlySet<string>,
) => Step<void> = Effect.fnUntraced(function* (opened, since, covered) {
  const { ref, settings } = opened
  const known = yield* query((db) => recentPlaces(db, ref, covered.size + 1))
  const isLeftOut = (place: PlaceRow): boolean =>
    +place.updatedAt > +since - settings.catchUp.within &&
    isFromAdmittedPlace(opened, place) &&
    !covered.has(addressOf(place))
  if (known.some(isLeftOut)) yield* alertOfGap(opened)
})
