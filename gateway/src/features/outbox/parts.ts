/** A delivery as posts: its text in parts and then its files, or an approval's card. */
import type { Post } from '@turnkeep/contracts'
import { type ClaimedDelivery, filesOfTurn, findApproval, findArtifact } from '@turnkeep/db'
import { OVERFLOW_FILE } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { query, retryWhileUnavailable, type Store } from '../../core/database/store.ts'
import { toApproval } from '../approvals/view.ts'
import { describeApproval } from './approval-cards.ts'
import { postOf, split } from './claimed-delivery.ts'
import { DeliveryError } from './delivery-error.ts'
import type { DeliveryTarget } from './targets.ts'

const MAX_FILES = 10

type Step<A> = Effect.Effect<A, DeliveryError, Store>

export const partsOf: (
  held: ClaimedDelivery,
  target: DeliveryTarget,
) => Step<{ parts: string[]; files: string[] }> = Effect.fnUntraced(function* (held, target) {
  const { turnId: id, workspaceId, kind, text } = held
  const hasFiles = kind === 'reply' && id !== null && target.surface.takesFiles && target.settings.files
  return {
    parts: kind === 'approval' ? [''] : yield* split(target, text),
    files: hasFiles
      ? yield* retryWhileUnavailable(
          query((db) => filesOfTurn(db, { id, workspaceId }, OVERFLOW_FILE, MAX_FILES)),
        )
      : [],
  }
})

export const postAt: (held: ClaimedDelivery, index: number) => Step<Post> = Effect.fnUntraced(
  function* (held, index) {
    const { id, workspaceId, approvalId, files } = held
    const parts = held.parts ?? ['']
    const place = { key: `${id}.${index + 1}`, part: index + 1, parts: parts.length + files.length }
    const gone = new DeliveryError({ reason: 'What it was to show has been deleted.', isRefusal: true })

    if (held.kind === 'approval' && approvalId !== null) {
      const row = yield* retryWhileUnavailable(query((db) => findApproval(db, { workspaceId }, approvalId)))
      return row
        ? postOf(held, { ...place, text: describeApproval(row), approval: toApproval(row) })
        : yield* gone
    }
    const fileId = files[index - parts.length]
    if (fileId === undefined) return postOf(held, { ...place, text: parts[index] ?? '' })
    const row = yield* retryWhileUnavailable(query((db) => findArtifact(db, { workspaceId }, fileId)))
    if (!row) return yield* gone
    return postOf(held, {
      ...place,
      text: '',
      file: { name: row.name, mediaType: row.mediaType, data: row.data },
    })
  },
)
