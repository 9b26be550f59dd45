/** Slack's native streams. They are optional: when a stream fails, the draft goes on as a plain message. */
import type { Place, Post } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { ignoring, isRefused } from './errors.ts'
import { streamText } from './stream-text.ts'
import { TokenBucket } from './token-bucket.ts'

/** Slack closes a stream after about five minutes. */
const FORGET_AFTER_MS = 600_000

export interface MessageId {
  channel: string
  ts: string
}

const Started = z.object({ ts: z.string().optional() })

const keyOf = ({ channel, ts }: MessageId): string => `${channel}/${ts}`

export class Streams {
  readonly #api: Api
  /** The text of each open stream. It is undefined while an append may or may not have arrived. */
  readonly #open = new Map<string, { text: string | undefined; startedAt: number }>()
  /** Slack allows 20 starts and stops a minute. */
  readonly #starts = new TokenBucket({ burst: 6, perMinute: 12 })
  #isSupported: boolean

  constructor(api: Api) {
    this.#api = api
    this.#isSupported = api.config.streaming
  }

  /** Returns the new message's id, or undefined if this draft cannot be streamed. */
  async start({ channel, thread }: Place, post: Post, signal: AbortSignal): Promise<string | undefined> {
    const text = streamText(post.text)
    if (!this.#isSupported || !thread || !post.recipient || text === '') return undefined
    if (this.#api.limitedForMs('chat.startStream') > 0 || this.#starts.take() > 0) return undefined
    const recipient = {
      recipient_user_id: post.recipient,
      recipient_team_id: (await this.#api.self()).team_id,
    }
    const args = { channel, thread_ts: thread, markdown_text: text, ...recipient }
    try {
      const { ts } = await this.#api.read(Started, 'chat.startStream', args, signal)
      if (ts) this.#remember({ channel, ts }, text)
      return ts
    } catch (error) {
      if (isRefused(error, 'unknown_method')) this.#isSupported = false
      if (isRefused(error) || this.#api.limitedForMs('chat.startStream') > 0) return undefined
      throw error
    }
  }

  /** The text to append so that the stream shows this draft, or undefined if appending cannot achieve that. */
  additionFor(id: MessageId, draft: string): string | undefined {
    const shown = this.#open.get(keyOf(id))?.text
    if (shown === undefined) return undefined
    const text = streamText(draft)
    return text.startsWith(shown) ? text.slice(shown.length) : undefined
  }

  /** False if the stream no longer accepts text. */
  async append(id: MessageId, addition: string, signal: AbortSignal): Promise<boolean> {
    const stream = this.#open.get(keyOf(id))
    const shown = stream?.text
    if (!stream || shown === undefined) return false
    stream.text = undefined
    const appending = this.#api.call('chat.appendStream', { ...id, markdown_text: addition }, signal)
    if (await appending.catch(ignoring())) stream.text = shown + addition
    return stream.text !== undefined
  }

  /**
   * Stops the stream, even one that another process began, and runs `change`. Slack refuses changes to an open
   * stream.
   */
  async stopThen(id: MessageId, change: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
    const stop = () => this.#api.call('chat.stopStream', { ...id }, signal).catch(ignoring())
    if (this.#open.delete(keyOf(id))) await stop()
    try {
      await change()
    } catch (error) {
      if (!isRefused(error, 'streaming_state_conflict')) throw error
      await stop()
      await change()
    }
  }

  #remember(id: MessageId, text: string): void {
    const now = performance.now()
    for (const [key, { startedAt }] of this.#open)
      if (now - startedAt > FORGET_AFTER_MS) this.#open.delete(key)
    this.#open.set(keyOf(id), { text, startedAt: now })
  }
}
