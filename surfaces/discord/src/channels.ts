/**
 * Maps between Discord's channels and the gateway's places. To Discord, a thread or a DM is a channel like any other.
 */
import { type API, ChannelType } from '@discordjs/core'
import { parseAddress, quote, type SurfaceEvent, SurfaceRefusal } from '@turnkeep/contracts'
import { Cache } from './cache.ts'

export type Location = Omit<SurfaceEvent, 'sender'>

interface Channel {
  id: string
  type: ChannelType
  name?: string | null
  guild_id?: string
  parent_id?: string | null
}

const THREAD_TYPES = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread]

/** An id becomes part of a URL, so anything that is not an id is refused. */
function checkId(id: string): string {
  if (/^\d{1,20}$/.test(id)) return id
  throw new SurfaceRefusal(
    `${quote(id)} is no Discord id. With Developer Mode on, a right click offers Copy ID.`,
  )
}

export class Channels {
  readonly #api: API
  /** Entries never expire, as a channel never changes its server, nor a thread its parent. */
  readonly #known = new Cache<{ location: Location; name: string | undefined }>()
  readonly #dms = new Cache<string>()

  constructor(api: API) {
    this.#api = api
  }

  remember({ id, type, name, guild_id, parent_id }: Channel, account = guild_id): Location {
    // The parent of any other channel is its category.
    const place =
      THREAD_TYPES.includes(type) && parent_id ? { channel: parent_id, thread: id } : { channel: id }
    const isPrivateThread = type === ChannelType.PrivateThread
    const location = { ...place, account, isDirect: type === ChannelType.DM, isPrivateThread }
    this.#known.set(id, { location, name: name ?? undefined })
    return location
  }

  has(id: string): boolean {
    return this.#known.get(id) !== undefined
  }

  nameOf(id: string): string | undefined {
    return this.#known.get(id)?.name
  }

  async locate(id: string, signal?: AbortSignal): Promise<Location> {
    return (
      this.#known.get(id)?.location ?? this.remember(await this.#api.channels.get(checkId(id), { signal }))
    )
  }

  /** The channel that contains an address's messages, and its parent if it is a thread. */
  async resolve(address = '', signal: AbortSignal): Promise<{ id: string; parent?: string }> {
    const target = parseAddress(address)
    if ('user' in target) {
      const open = async (): Promise<string> =>
        (await this.#api.users.createDM(checkId(target.user), { signal })).id
      return { id: await this.#dms.getOrFetch(target.user, open) }
    }
    const channel = checkId(target.channel)
    return target.thread === undefined ? { id: channel } : { id: checkId(target.thread), parent: channel }
  }
}
