/** Turns a delivery into posts: the parts of its text and then its files, or an approval's card. */
import type { Post } from '@turnkeep/contracts'
import { type ClaimedDelivery, filesOfTurn, findApproval, findArtifact } from '@turnkeep/db'
import { OVERFLOW_FILE } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { query, retryWhileUnavailable, type Store } from '../../core/database/store.ts'
import { toApproval } from '../approvals/view.ts'
import { describeApproval } from './approval-cards.ts'
import { postOf, splitText } from './claimed-delivery.ts'
import { DeliveryError } from './delivery-error.ts'
import type { DeliveryTarget } from './targets.ts'

const MAX_FILES = 10

type Step<A> = Effect.Effect<A, DeliveryError, Store>

/** Splits the text to the platform's size, and lists the ids of the files to post after it. */
export const splitDelivery: (
  delivery: ClaimedDelivery,
  target: DeliveryTarget,
) => Step<{ parts: string[]; files: string[] }> = Effect.fnUntraced(function* (delivery, target) {
  const { turnId: id, workspaceId, kind, text } = delivery
  const hasFiles = kind === 'reply' && id !== null && target.surface.takesFiles && target.settings.files
  return {
    parts: kind === 'approval' ? [''] : yield* splitText(delivery, target, text),
    files: hasFiles
      ? yield* retryWhileUnavailable(
          query((db) => filesOfTurn(db, { id, workspaceId }, OVERFLOW_FILE, MAX_FILES)),
        )
      : [],
  }
})

/** Builds the post for the part or file at `index`. */
export const buildPost: (delivery: ClaimedDelivery, index: number) => Step<Post> = Effect.fnUntraced(
  function* (delivery, index) {
    const { id, workspaceId, approvalId, files } = delivery
    const parts = delivery.parts ?? ['']
    const position = { key: `${id}.${index + 1}`, part: index + 1, parts: parts.length + files.length }
    const gone = new DeliveryError({ reason: 'What it was to show has been deleted.', isRefusal: true })

    if (delivery.kind === 'approval' && approvalId !== null) {
      const row = yield* retryWhileUnavailable(query((db) => findApproval(db, { workspaceId }, approvalId)))
      return row
        ? postOf(delivery, { ...position, text: describeApproval(row), approval: toApproval(row) })
        : yield* gone
    }
    const fileId = files[index - parts.length]
    if (fileId === undefined) return postOf(delivery, { ...position, text: parts[index] ?? '' })
    const row = yield* retryWhileUnavailable(query((db) => findArtifact(db, { workspaceId }, fileId)))
    if (!row) return yield* gone
    return postOf(delivery, {
      ...position,
      text: '',
      file: { name: row.name, mediaType: row.mediaType, data: row.data },
    })
  },
)
