/** What a platform implements so that replies reach it. Order, retries and receipts are the outbox's job. */

/** One part of a delivery: one message on the platform. */
export interface Post {
  /** The same on every try of this part. Store it with the message, so that `find` can look for it. */
  key: string
  /** Where on the platform it goes, in the surface's own spelling. */
  address: string | undefined
  text: string
  /** A `failure` is one sentence on why there is no reply. */
  kind: 'reply' | 'failure'
  /** From 1 to `parts`. */
  part: number
  parts: number
  agent: string
  conversationId: string
  turnId: string
  /** No try was made before this, so `find` need look no further back. */
  createdAt: Date
}

export interface PostReceipt {
  /** The platform's own id for the message. */
  id: string
}

export interface Surface {
  /** Cuts a text into parts that each fit one message. Without it, a text is one part. */
  split?(text: string): string[]
  /** After any error but a `SurfaceRefusal` the post may exist, so `find` is called before the next try. */
  send(post: Post, signal: AbortSignal): Promise<PostReceipt>
  /** Undefined if the post does not exist, or if sending it again does no harm. Throw if that is not known. */
  find(post: Post, signal: AbortSignal): Promise<PostReceipt | undefined>
  close?(): Promise<void> | void
}

export interface SurfaceContext {
  /** Its key under `surfaces` in the config. */
  name: string
  options: Record<string, unknown>
}

/** What a surface's module exports. Each gateway calls it once, as it starts. */
export type OpenSurface = (context: SurfaceContext) => Surface | Promise<Surface>

/** The platform certainly did not take the post. Without `retryAfterMs` it never will. */
export class SurfaceRefusal extends Error {
  override readonly name = 'SurfaceRefusal'
  readonly retryAfterMs: number | undefined

  constructor(message: string, { retryAfterMs }: { retryAfterMs?: number } = {}) {
    super(message)
    this.retryAfterMs = retryAfterMs
  }
}
