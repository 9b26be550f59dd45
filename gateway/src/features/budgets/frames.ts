/**
 * A frame is the instructions and tool definitions of a model call. They are not in the transcript, so each distinct
 * frame is stored once, under its hash, and `calls.prompt` reads it back.
 */
import { createHash } from 'node:crypto'
import { Frame } from '@turnkeep/contracts'
import type { Writer } from '@turnkeep/db'
import { storeFrame } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { LRUCache } from 'lru-cache'

/**
 * The frames that were stored recently. A key includes the node's id, because one process can run several nodes, each
 * on a database of its own.
 */
const recentlyStored = new LRUCache<string, true>({ max: 10_000, ttl: 600_000 })

export interface PendingFrame {
  hash: string
  /** Adds no statement if this node has stored the frame recently. */
  store(buffered: Writer): Promise<void>
  /** To be called after the transaction of `store` has committed. */
  markStored(): void
}

export function pendingFrame(
  nodeId: string,
  secrets: readonly string[],
  workspaceId: string,
  frame: Frame,
): PendingFrame {
  const json = JSON.stringify(frame)
  const hash = createHash('sha256').update(json).digest('base64url')
  const key = `${nodeId} ${workspaceId} ${hash}`
  const redactStrings = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? redact(value, secrets) : value
  return {
    hash,
    async store(buffered) {
      if (!recentlyStored.has(key))
        await storeFrame(buffered, workspaceId, hash, Frame.parse(JSON.parse(json, redactStrings)))
    },
    markStored: () => void (recentlyStored.has(key) || recentlyStored.set(key, true)),
  }
}
