/** A delivery as posts: its text in parts and then its files, or an approval's card. */
import type { Post } from '@turnkeep/contracts'
import { type ClaimedDelivery, filesOfTurn, findApproval, findArtifact } from '@turnkeep/db'
import { OVERFLOW_FILE } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { query, retryWhileUnavailable, type Store } from '../../core/database/store.ts'
import { toApproval } from '../approvals/view.ts'
import type { OpenedSurface } from '../surfaces/opened.ts'
import { describeApproval } from './approval-cards.ts'
import { postOf, split } from './claimed-delivery.ts'
import { DeliveryError } from './delivery-error.ts'

const MOST_FILES = 10

type Step<A> = Effect.Effect<A, DeliveryError, Store>

export const partsOf: (
  held: ClaimedDelivery,
  opened: OpenedSurface,
) => Step<{ parts: string[]; files: string[] }> = Effect.fnUntraced(function* (held, opened) {
  const { turnId: id, workspaceId, kind, text } = held
  const hasFiles = kind === 'reply' && id !== null && opened.surface.takesFiles && opened.settings.files
  return {
    parts: kind === 'approval' ? [''] : yield* split(opened, text),
    files: hasFiles
      ? yield* retryWhileUnavailable(
          query((db) => filesOfTurn(db, { id, workspaceId }, OVERFLOW_FILE, MOST_FILES)),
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
