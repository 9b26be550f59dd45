/** Whether a surface's message is new and addressed to an agent, and how its sender is told what became of it. */
import { addressOf, type SurfaceEvent, type SurfaceMessage } from '@turnkeep/contracts'
import { findSeenMessage, findThread, notePlace, type SeenMessageRow } from '@turnkeep/db'
import { Effect } from 'effect'
import { isListed } from '../../access/surface-lists.ts'
import { query, type Store, type StoreError, type Transaction } from '../../core/database/store.ts'
import { queueDelivery } from '../outbox/queueing.ts'
import type { Unread } from './content.ts'
import type { OpenedSurface } from './opened.ts'
import { replyPlace } from './routing.ts'

export function isFromAdmittedPlace(
  { settings }: OpenedSurface,
  { channel, isDirect }: Pick<SurfaceEvent, 'channel' | 'isDirect'>,
): boolean {
  return isDirect || isListed(settings.allow.channels, channel)
}

/** An edit has left nothing of the message, or nothing that the platform lets the agent read. */
export function isBlank({ text, files, quotes, mentionsAgent, editedAt }: SurfaceMessage): boolean {
  const hasQuotes = quotes?.some(({ kind }) => kind !== 'reply')
  return editedAt !== undefined && text === '' && !files?.length && !hasQuotes && !mentionsAgent
}

/** A message that an edit left unaddressed is new again with a later edit. */
export function isNew({ editedAt }: SurfaceMessage, seen: SeenMessageRow | undefined): boolean {
  return !seen || (seen.isUnaddressed && !!editedAt && !!seen.editedAt && seen.editedAt <= editedAt)
}

/** Undefined unless the message is new and addressed to an agent. It is not marked as seen here. */
export const checkAddressed: (
  opened: OpenedSurface,
  message: SurfaceMessage,
) => Effect.Effect<{ unread: Unread } | undefined, StoreError, Store> = Effect.fnUntraced(
  function* (opened, message) {
    const { name, ref } = opened
    const { channel, thread, isDirect, mentionsAgent, at, editedAt } = message
    if (message.bot || isBlank(message)) return undefined
    if (!isFromAdmittedPlace(opened, message)) {
      if (mentionsAgent)
        yield* Effect.logInfo('A mention was ignored, as its channel is not in allow.channels', {
          surface: name,
          channel,
        })
      return undefined
    }
    const [seen, joined] = yield* query((db) =>
      Promise.all([findSeenMessage(db, ref, message), findThread(db, ref, message)]),
    )
    if (!isNew(message, seen)) return undefined
    if (!isDirect && !mentionsAgent && !(joined && joined.firstAt <= at)) {
      if (thread === undefined && !editedAt) yield* query((db) => notePlace(db, ref, message))
      return undefined
    }
    if (!joined) return { unread: thread === undefined ? undefined : ('all' as const) }
    const hasBotPosts = joined.botPostAt !== null && joined.botPostAt >= joined.latestAt
    return { unread: hasBotPosts ? { botsAfter: joined.latest } : undefined }
  },
)

/** Each version of a message gets one notice at most. */
export function queueNotice(
  tx: Transaction,
  { ref, settings }: OpenedSurface,
  message: SurfaceMessage,
  text: string,
): Promise<void> {
  const key = `notice ${ref.surface} ${message.channel} ${versionOf(message)}`
  const address = addressOf(replyPlace(settings, message))
  return queueDelivery(tx, { ...ref, key, address, kind: 'notice', text })
}

export function versionOf({ id, editedAt }: SurfaceMessage): string {
  return editedAt ? `${id} ${editedAt.getTime()}` : id
}
