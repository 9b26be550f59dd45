/**
 * Slack has no idempotency key. A request that is held up in the network can arrive after the outbox has looked for its
 * post in vain and sent it again. Both copies come back as events with the post's key, and the one that is not on
 * record is deleted.
 */
import { setTimeout as sleep } from 'node:timers/promises'
import type { SurfaceContext } from '@turnkeep/contracts'
import { LRUCache } from 'lru-cache'
import { type Api, timeoutSignal } from './api.ts'
import { ignoring, messageOf } from './errors.ts'
import type { MessageId } from './streams.ts'

/** A receipt is committed a moment after its post. */
const PAUSES_MS = [200, 1000, 5000, 30_000]

export class Doubles {
  readonly #api: Api
  readonly #context: Pick<SurfaceContext, 'hasReceipt' | 'warn'>
  readonly #firstCopies = new LRUCache<string, string>({ max: 10_000 })

  constructor(api: Api, context: Pick<SurfaceContext, 'hasReceipt' | 'warn'>) {
    this.#api = api
    this.#context = context
  }

  /** Call this for each of the bot's own new messages. */
  notice({ channel, ts }: MessageId, key: string): void {
    const first = this.#firstCopies.get(`${channel} ${key}`)
    if (first === undefined) this.#firstCopies.set(`${channel} ${key}`, ts)
    if (first === undefined || first === ts) return
    this.#deleteSpare(channel, [first, ts]).catch((error) =>
      this.#context.warn(`A post appeared twice in ${channel}, and its copy stays. ${messageOf(error)}`),
    )
  }

  async #deleteSpare(channel: string, copies: string[]): Promise<void> {
    for (const pause of PAUSES_MS) {
      await sleep(pause, undefined, { ref: false })
      const onRecord = await Promise.all(copies.map((ts) => this.#context.hasReceipt(ts)))
      if (!onRecord.includes(true)) continue
      for (const ts of copies.filter((_, index) => !onRecord[index]))
        await this.#api
          .call('chat.delete', { channel, ts }, timeoutSignal())
          .catch(ignoring('message_not_found'))
      return
    }
    throw new Error('Neither is on record.')
  }
}
