/**
 * Keeps a conversation's messages in order: each waits for the one before it, and for what its place missed in a gap.
 * Edits and deletions do not wait in that line, or the turn could start before they count.
 */
import { addressOf, type DeletedMessage, type SurfaceMessage } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { StoreError } from '../../core/database/store.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import type { NodeServices } from '../../core/node/node.ts'
import type { DeliveryError } from '../outbox/delivery-error.ts'
import { isFromAdmittedPlace } from './addressing.ts'
import type { CatchUp } from './catching-up.ts'
import type { OpenedSurface } from './opened.ts'
import { type Receiver, SEEN_RETENTION_DAYS } from './receiving.ts'
import { applyDeletion } from './revising.ts'
import { replyPlace } from './routing.ts'

type Step = Effect.Effect<void, Error, NodeServices>

export interface Sequencer {
  receive(message: SurfaceMessage): Step
  receiveChange(message: SurfaceMessage): Step
  receiveDeletion(message: DeletedMessage): Step
}

const keyOf = ({ channel, id }: SurfaceMessage): string => `${channel} ${id}`

function toError(error: DeliveryError | StoreError): Error {
  if (error._tag === 'DatabaseUnavailable')
    return new Error('The message was not taken. The database is away.')
  return new Error(
    `The message was not taken. ${error._tag === 'DeliveryError' ? error.reason : error.detail}`,
  )
}

export function createSequencer(opened: OpenedSurface, receiver: Receiver, catchUp: CatchUp): Sequencer {
  const { settings } = opened
  const [conversationQueue, messageQueue] = [createKeyedQueue(), createKeyedQueue()]
  /** The newest versions of messages that are not stored yet. One whose files are being fetched is stored as changed. */
  const newest = new Map<string, SurfaceMessage>()

  const take = (message: SurfaceMessage, isEdit: boolean) =>
    Effect.andThen(
      catchUp.before(message),
      receiver.take(message, { isLate: false, isEdit, newest: () => newest.get(keyOf(message)) }),
    )

  const inLine = (
    message: SurfaceMessage,
    work: Effect.Effect<unknown, DeliveryError | StoreError, NodeServices>,
  ) =>
    conversationQueue(addressOf(replyPlace(settings, message)), work).pipe(
      Effect.tapError(() => Effect.sync(() => catchUp.fetchAgain(message))),
      Effect.asVoid,
    )

  /**
   * Only a recent edit can start a turn. Platforms also report previews, pins and new replies as changes, and a message
   * that is older than the record of seen messages may have had its answer.
   */
  const isRecentEdit = ({ at, editedAt }: SurfaceMessage): boolean =>
    editedAt !== undefined &&
    editedAt.getTime() > Date.now() - settings.catchUp.within &&
    at.getTime() > Date.now() - SEEN_RETENTION_DAYS * 86_400_000

  const change = Effect.fnUntraced(function* (message: SurfaceMessage) {
    const key = keyOf(message)
    const apply = messageQueue(key, receiver.applyChange(message))
    if (message.bot || !isFromAdmittedPlace(opened, message) || (yield* apply)) return
    if (Number(message.editedAt ?? 0) >= Number(newest.get(key)?.editedAt ?? 0)) newest.set(key, message)
    const applyOrTake = Effect.gen(function* () {
      if ((yield* apply) || !isRecentEdit(message)) return
      // Catching up, or another gateway, may take an older version first.
      if (!(yield* take(message, true))) yield* apply
    })
    const forget = Effect.sync(() => newest.get(key) === message && newest.delete(key))
    yield* Effect.ensuring(inLine(message, applyOrTake), forget)
  })

  return {
    receive: (message) =>
      Effect.mapError(
        message.bot
          ? Effect.asVoid(receiver.take(message, { isLate: false }))
          : inLine(message, take(message, false)),
        toError,
      ),
    receiveChange: (message) => Effect.mapError(change(message), toError),
    receiveDeletion: (message) => Effect.mapError(applyDeletion(opened, message), toError),
  }
}
