/** Slack's native streams. They are an ornament: when one fails, the draft goes on as a plain message. */
import type { Place, Post } from '@turnkeep/contracts'
import { z } from 'zod'
import { Allowance } from './allowance.ts'
import type { Api } from './api.ts'
import { ignoring, isRefused } from './errors.ts'
import { streamText } from './stream-text.ts'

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
  /** What each holds. `text` is undefined while an append may or may not have arrived. */
  readonly #open = new Map<string, { text: string | undefined; startedAt: number }>()
  /** Starting and stopping allow 20 a minute. */
  readonly #starts = new Allowance({ burst: 6, perMinute: 12 })
  #isOffered: boolean

  constructor(api: Api) {
    this.#api = api
    this.#isOffered = api.config.streaming
  }

  /** The new message's id, or undefined if there is to be no stream. */
  async start({ channel, thread }: Place, post: Post, signal: AbortSignal): Promise<string | undefined> {
    const text = streamText(post.text)
    if (!this.#isOffered || !thread || !post.recipient || text === '') return undefined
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
      if (isRefused(error, 'unknown_method')) this.#isOffered = false
      if (isRefused(error) || this.#api.limitedForMs('chat.startStream') > 0) return undefined
      throw error
    }
  }

  /** What would make the stream show this draft, or undefined if no append can. */
  additionFor(id: MessageId, draft: string): string | undefined {
    const shown = this.#open.get(keyOf(id))?.text
    if (shown === undefined) return undefined
    const text = streamText(draft)
    return text.startsWith(shown) ? text.slice(shown.length) : undefined
  }

  /** False if the stream takes no more. */
  async append(id: MessageId, addition: string, signal: AbortSignal): Promise<boolean> {
    const stream = this.#open.get(keyOf(id))
    const shown = stream?.text
    if (!stream || shown === undefined) return false
    stream.text = undefined
    const appending = this.#api.call('chat.appendStream', { ...id, markdown_text: addition }, signal)
    if (await appending.catch(ignoring())) stream.text = shown + addition
    return stream.text !== undefined
  }

  /** Does what Slack allows only once a message no longer streams, also if another process began it. */
  async afterEnd(id: MessageId, change: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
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
