/** Instructions and tools are not in the transcript, so each set that a model is sent is stored, once. */
import { createHash } from 'node:crypto'
import { Frame } from '@turnkeep/contracts'
import type { Writer } from '@turnkeep/db'
import { storeFrame } from '@turnkeep/db'
import { redact } from '@turnkeep/runtime'
import { LRUCache } from 'lru-cache'

/** By node, because one process can run several, each on a database of its own. */
const stored = new LRUCache<string, true>({ max: 10_000, ttl: 600_000 })

export interface PendingFrame {
  digest: string
  /** Adds no statement if this node has lately stored it. */
  store(buffered: Writer): Promise<void>
  /** Call it once that transaction has committed. */
  markStored(): void
}

export function pendingFrame(
  nodeId: string,
  secrets: readonly string[],
  workspaceId: string,
  frame: Frame,
): PendingFrame {
  const json = JSON.stringify(frame)
  const digest = createHash('sha256').update(json).digest('base64url')
  const key = `${nodeId} ${workspaceId} ${digest}`
  const masked = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? redact(value, secrets) : value
  return {
    digest,
    async store(buffered) {
      if (!stored.has(key))
        await storeFrame(buffered, workspaceId, digest, Frame.parse(JSON.parse(json, masked)))
    },
    markStored: () => void (stored.has(key) || stored.set(key, true)),
  }
}
