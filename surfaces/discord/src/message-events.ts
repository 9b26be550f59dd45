/**
 * Hands the socket's messages, edits and deletions to the gateway. A channel's messages go in order, and wait for no
 * other channel's. Its edits and deletions have a queue of their own, so that a slow download does not hold them up.
 */
import type { GatewayMessageCreateDispatchData } from '@discordjs/core'
import type { Bot } from './bot.ts'
import type { Location } from './channels.ts'
import { describeError } from './errors.ts'
import { toIncoming } from './incoming.ts'

type MessageData = GatewayMessageCreateDispatchData
type Where = Pick<MessageData, 'channel_id' | 'guild_id'>

export interface MessageEvents {
  created(message: MessageData): void
  updated(message: MessageData): void
  deleted(where: Where, ids: string[]): void
}

export function createMessageEvents(bot: Bot, signal: AbortSignal): MessageEvents {
  const { context, channels } = bot
  const queues = new Map<string, Promise<void>>()
  /** The newest version of each message that is still in its channel's queue. */
  const queued = new Map<string, MessageData>()

  function enqueue(key: string, work: () => Promise<void>): void {
    const queue = Promise.resolve(queues.get(key)).then(async () => {
      await work()
      if (queues.get(key) === queue) queues.delete(key)
    })
    queues.set(key, queue)
  }

  const locate = async ({ channel_id: channel, guild_id }: Where): Promise<Location> =>
    guild_id ? channels.locate(channel) : { channel, isDirect: true }

  async function passNew(message: MessageData): Promise<void> {
    try {
      const incoming = await toIncoming(bot, message, await locate(message))
      // After a rejection the gateway catches up by itself.
      if (incoming && !signal.aborted) await context.receive(incoming).catch(() => undefined)
    } catch (error) {
      context.warn(`A message could not be read, and will be fetched again. ${describeError(error)}`)
      if (!signal.aborted) context.catchUp()
    }
  }

  /** The queue waits only for the location: the gateway keeps each message's changes in order itself. */
  function passChange(where: Where, pass: (location: Location) => Promise<unknown>): void {
    const warn = (error: unknown): void =>
      context.warn(`An edit or a deletion could not be applied. ${describeError(error)}`)
    enqueue(`changes of ${where.channel_id}`, () =>
      locate(where).then((location) => void (signal.aborted || pass(location).catch(warn)), warn),
    )
  }

  return {
    created(message) {
      if (!queued.has(message.id)) queued.set(message.id, message)
      enqueue(message.channel_id, () => {
        const newest = queued.get(message.id) ?? message
        queued.delete(message.id)
        return passNew(newest)
      })
    },
    updated(message) {
      // An update that only adds a preview may come with no author and no content.
      if (!message.author || message.content === undefined || message.author.bot) return
      const earlier = queued.get(message.id)
      if (earlier) return void queued.set(message.id, { ...earlier, ...message })
      passChange(message, async (location) => {
        const incoming = await toIncoming(bot, message, location)
        if (incoming) await context.receiveChange(incoming)
      })
    },
    deleted(where, ids) {
      passChange(where, async ({ channel, isDirect }) => {
        for (const id of ids) await context.receiveDeletion({ id, channel, isDirect })
      })
    },
  }
}
