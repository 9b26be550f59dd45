/** What the WebSocket has beyond the table of operations. */

import { z } from 'zod'
import type { Delta, TranscriptEvent } from '../events.ts'
import type { Changed } from './changes.ts'
import { API_PREFIX, Id, Seq } from './operation.ts'

export const SOCKET_PATH = `${API_PREFIX}/ws`

/** The parameters of `conversations.subscribe`, which returns a snapshot and replaces an earlier subscription. */
export const Subscribe = z.strictObject({ conversationId: Id, after: Seq.default(0) })

/** The parameters of `conversations.unsubscribe`. */
export const Unsubscribe = z.strictObject({ conversationId: Id })

export type Notification =
  | { method: 'event'; params: TranscriptEvent & { conversationId: string } }
  | { method: 'delta'; params: Delta }
  | { method: 'changed'; params: Changed }

export const closeCodes = {
  /** The node is stopping, or cannot go on with a subscription. Connect again. */
  goingAway: 1001,
  /** The token was revoked or has expired. Do not connect again with it. */
  unauthorized: 4401,
  /** The client did not read what it was sent. Connect again and resume from the cursor. */
  tooSlow: 4408,
} as const
