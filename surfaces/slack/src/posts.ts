/**
 * Sends, edits and removes posts. Drafts are rate-limited here, so that Slack's limits leave room for final texts.
 */
import {
  type Place,
  type Post,
  type PostReceipt,
  parseAddress,
  quote,
  SurfaceRefusal,
} from '@turnkeep/contracts'
import { escapeMrkdwn } from '@turnkeep/contracts/markdown'
import { z } from 'zod'
import type { Api } from './api.ts'
import { Cache } from './cache.ts'
import { approvalCard } from './card.ts'
import { ignoring, isRefused } from './errors.ts'
import { uploadFile } from './files.ts'
import { findPost } from './history.ts'
import { Streams } from './streams.ts'
import { TokenBucket } from './token-bucket.ts'

/** Edits of a draft leave this many updates unused, for drafts that have yet to begin. */
const SPARE_UPDATES = 4

/** An `ok` means posted, even from a Slack-compatible server that returns no `ts`. */
const Posted = z.object({ ts: z.string().default('') })

function contentOf({ key, text, approval }: Post): Record<string, unknown> {
  return {
    ...(approval ? approvalCard(approval) : { text }),
    metadata: { event_type: 'turnkeep_post', event_payload: { key } },
    // An update would otherwise turn names in the text into mentions.
    parse: 'none',
  }
}

/** Slack refuses a file of no bytes, so people are told of it in words. */
function withoutEmptyFile({ file, ...post }: Post): Post {
  if (file?.data.length === 0)
    return { ...post, text: escapeMrkdwn(`The file ${quote(file.name)} is empty.`) }
  return file ? { ...post, file } : post
}

export class Posts {
  readonly #api: Api
  readonly #streams: Streams
  /** Slack allows 50 updates a minute in all. A draft takes the token for its final update when it begins. */
  readonly #updates = new TokenBucket({ burst: 12, perMinute: 32 })
  /** Slack allows 100 appends a minute. */
  readonly #appends = new TokenBucket({ burst: 15, perMinute: 80 })
  readonly #supported = new Cache<boolean>()

  constructor(api: Api) {
    this.#api = api
    this.#streams = new Streams(api)
  }

  async send(given: Post, signal: AbortSignal): Promise<PostReceipt> {
    const post = withoutEmptyFile(given)
    const place = await this.#placeOf(post)
    if (post.file) return { id: await uploadFile(this.#api, place, { ...post.file, key: post.key }, signal) }
    const stream = post.draft && (await this.#beginDraft(place, post, signal))
    if (stream) return { id: stream }
    // Slack would fetch any address that the model writes, with whatever the model put into it.
    const unfurls = { unfurl_links: false, unfurl_media: false }
    const args = { channel: place.channel, thread_ts: place.thread, ...contentOf(post), ...unfurls }
    return { id: (await this.#api.read(Posted, 'chat.postMessage', args, signal)).ts }
  }

  async find(post: Post, signal: AbortSignal): Promise<PostReceipt | undefined> {
    return findPost(this.#api, await this.#placeOf(post), withoutEmptyFile(post), signal)
  }

  async edit(ts: string, post: Post, signal: AbortSignal): Promise<void> {
    const id = { channel: (await this.#placeOf(post)).channel, ts }
    if (post.draft) {
      const addition = this.#streams.additionFor(id, post.text)
      if (addition === '') return
      if (addition !== undefined) {
        this.#takeToken('chat.appendStream', this.#appends)
        if (await this.#streams.append(id, addition, signal)) return
      }
      this.#takeToken('chat.update', this.#updates, SPARE_UPDATES)
    }
    // The blocks that a stream leaves behind would hide the new text, so they are cleared.
    const args = { ...id, blocks: [], ...contentOf(post) }
    await this.#streams.stopThen(id, () => this.#api.call('chat.update', args, signal), signal)
  }

  async remove(ts: string, post: Post, signal: AbortSignal): Promise<void> {
    const id = { channel: (await this.#placeOf(post)).channel, ts }
    const deleting = () => this.#api.call('chat.delete', id, signal).catch(ignoring('message_not_found'))
    await this.#streams.stopThen(id, deleting, signal)
  }

  async #placeOf({ address }: Post): Promise<Place> {
    if (!address) throw new SurfaceRefusal('Slack needs an address: a channel’s id, or @ and a user’s id.')
    const place = parseAddress(address)
    return 'user' in place ? { channel: await this.#api.directChannel(place.user) } : place
  }

  /** Returns the stream's id if the draft became a native stream. */
  async #beginDraft(place: Place, post: Post, signal: AbortSignal): Promise<string | undefined> {
    if (!(await this.#supported.get('chat.update', () => this.#supportsUpdates(place, signal))))
      throw new SurfaceRefusal('This server cannot edit a message, so a draft would stay.')
    this.#refuseIfLimited('chat.postMessage')
    this.#takeToken('chat.update', this.#updates)
    return this.#streams.start(place, post, signal)
  }

  /**
   * Tests whether a Slack-compatible server can edit, by editing a message that cannot exist. Such a server answers a
   * bare `ok` to a method that it lacks.
   */
  async #supportsUpdates({ channel }: Place, signal: AbortSignal): Promise<boolean> {
    if (this.#api.config.apiUrl === undefined) return true
    try {
      const args = { channel, ts: '0000000000.000000', text: '…' }
      return (await this.#api.read(Posted, 'chat.update', args, signal)).ts !== ''
    } catch (error) {
      if (!isRefused(error)) throw error
      return error.code !== 'unknown_method'
    }
  }

  #refuseIfLimited(method: string, retryAfterMs = this.#api.limitedForMs(method)): void {
    if (retryAfterMs > 0) throw new SurfaceRefusal(`A draft must wait for ${method}.`, { retryAfterMs })
  }

  #takeToken(method: string, bucket: TokenBucket, spare = 0): void {
    this.#refuseIfLimited(method)
    this.#refuseIfLimited(method, bucket.take(spare))
  }
}
