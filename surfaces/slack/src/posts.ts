/** What goes out. A final text is never held back here; a draft gives way to it. */
import { type Place, type Post, type PostReceipt, parseAddress, SurfaceRefusal } from '@turnkeep/contracts'
import { z } from 'zod'
import { Allowance } from './allowance.ts'
import type { Api } from './api.ts'
import { Cache } from './cache.ts'
import { approvalCard } from './card.ts'
import { ignoring, isRefused } from './errors.ts'
import { uploadFile } from './files.ts'
import { findPost } from './history.ts'
import { Streams } from './streams.ts'

/** A draft's edits leave this many updates for drafts that have yet to begin. */
const SPARE_UPDATES = 4

/** An `ok` says that it is posted, even from a stand-in for Slack that names no message. */
const Posted = z.object({ ts: z.string().default('') })

function contentOf({ key, text, approval }: Post): Record<string, unknown> {
  return {
    ...(approval ? approvalCard(approval) : { text }),
    metadata: { event_type: 'turnkeep_post', event_payload: { key } },
    // An update would otherwise make mentions of names in the text.
    parse: 'none',
  }
}

export class Posts {
  readonly #api: Api
  readonly #streams: Streams
  /** Of 50 a minute for all conversations. A draft pays for its final text's update as it begins. */
  readonly #updates = new Allowance({ burst: 12, perMinute: 32 })
  /** Of 100 a minute. */
  readonly #appends = new Allowance({ burst: 15, perMinute: 80 })
  readonly #offered = new Cache<boolean>()

  constructor(api: Api) {
    this.#api = api
    this.#streams = new Streams(api)
  }

  async send(post: Post, signal: AbortSignal): Promise<PostReceipt> {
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
    return findPost(this.#api, await this.#placeOf(post), post, signal)
  }

  async edit(ts: string, post: Post, signal: AbortSignal): Promise<void> {
    const id = { channel: (await this.#placeOf(post)).channel, ts }
    if (post.draft) {
      const addition = this.#streams.additionFor(id, post.text)
      if (addition === '') return
      if (addition !== undefined) {
        this.#spend('chat.appendStream', this.#appends)
        if (await this.#streams.append(id, addition, signal)) return
      }
      this.#spend('chat.update', this.#updates, SPARE_UPDATES)
    }
    // A stream leaves blocks, which would hide the new text.
    const args = { ...id, blocks: [], ...contentOf(post) }
    await this.#streams.afterEnd(id, () => this.#api.call('chat.update', args, signal), signal)
  }

  async remove(ts: string, post: Post, signal: AbortSignal): Promise<void> {
    const id = { channel: (await this.#placeOf(post)).channel, ts }
    const deleting = () => this.#api.call('chat.delete', id, signal).catch(ignoring('message_not_found'))
    await this.#streams.afterEnd(id, deleting, signal)
  }

  async #placeOf({ address }: Post): Promise<Place> {
    if (!address) throw new SurfaceRefusal('Slack needs an address: a channel’s id, or @ and a user’s id.')
    const place = parseAddress(address)
    return 'user' in place ? { channel: await this.#api.directChannel(place.user) } : place
  }

  /** Gives the id of a stream, if the draft has become one. */
  async #beginDraft(place: Place, post: Post, signal: AbortSignal): Promise<string | undefined> {
    if (!(await this.#offered.get('chat.update', () => this.#offersUpdates(place, signal))))
      throw new SurfaceRefusal('This server cannot edit a message, so a draft would stay.')
    this.#heed('chat.postMessage')
    this.#spend('chat.update', this.#updates)
    return this.#streams.start(place, post, signal)
  }

  /** Asks a stand-in for Slack to edit a message that cannot exist. A bare `ok` is its answer to all that it lacks. */
  async #offersUpdates({ channel }: Place, signal: AbortSignal): Promise<boolean> {
    if (this.#api.config.apiUrl === undefined) return true
    try {
      const args = { channel, ts: '0000000000.000000', text: '…' }
      return (await this.#api.read(Posted, 'chat.update', args, signal)).ts !== ''
    } catch (error) {
      if (!isRefused(error)) throw error
      return error.code !== 'unknown_method'
    }
  }

  #heed(method: string, retryAfterMs = this.#api.limitedForMs(method)): void {
    if (retryAfterMs > 0) throw new SurfaceRefusal(`A draft must wait for ${method}.`, { retryAfterMs })
  }

  #spend(method: string, allowance: Allowance, spare = 0): void {
    this.#heed(method)
    this.#heed(method, allowance.take(spare))
  }
}
