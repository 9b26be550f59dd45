/** Dispatches the socket's events: updates the caches, and passes messages and interactions to the gateway. */
import {
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  type GatewayMessageCreateDispatchData,
} from '@discordjs/core'
import type { Bot } from './bot.ts'
import { describeError } from './errors.ts'
import { toIncoming } from './incoming.ts'
import { answerInteraction } from './interactions.ts'

export function createDispatcher(bot: Bot, signal: AbortSignal): (event: GatewayDispatchPayload) => void {
  const { context, channels, people, nonces } = bot
  /** One queue for each channel, so that its messages are passed on in order and wait for no other channel's. */
  const queues = new Map<string, Promise<void>>()

  async function passToGateway(message: GatewayMessageCreateDispatchData): Promise<void> {
    try {
      const location = message.guild_id
        ? await channels.locate(message.channel_id)
        : { channel: message.channel_id, isDirect: true }
      const incoming = await toIncoming(bot, message, location)
      // After a rejection the gateway catches up by itself.
      if (incoming && !signal.aborted) await context.receive(incoming).catch(() => undefined)
    } catch (error) {
      context.warn(`A message could not be read, and will be fetched again. ${describeError(error)}`)
      if (!signal.aborted) context.catchUp()
    }
  }

  function enqueue(message: GatewayMessageCreateDispatchData): void {
    const { channel_id: channel } = message
    const queue = Promise.resolve(queues.get(channel)).then(async () => {
      await passToGateway(message)
      if (queues.get(channel) === queue) queues.delete(channel)
    })
    queues.set(channel, queue)
  }

  function dispatch(event: GatewayDispatchPayload): void {
    switch (event.t) {
      case Event.GuildCreate:
        if (event.d.unavailable) return
        people.rememberRoles(event.d.id, event.d.roles)
        for (const channel of [...event.d.channels, ...(event.d.threads ?? [])])
          channels.remember(channel, event.d.id)
        return
      case Event.ChannelCreate:
      case Event.ChannelUpdate:
      case Event.ThreadCreate:
      case Event.ThreadUpdate:
        channels.remember(event.d)
        return
      case Event.MessageCreate:
        people.rememberUser(event.d.author, event.d.guild_id, event.d.member)
        if (people.isSelf(event.d.author) && event.d.nonce) nonces.remember(event.d.id, String(event.d.nonce))
        enqueue(event.d)
        return
      case Event.InteractionCreate:
        answerInteraction(bot, event.d).catch((error: unknown) =>
          context.warn(`A command or a press could not be answered. ${describeError(error)}`),
        )
    }
  }

  // Nothing in the SDK catches what a listener throws, and the process would end.
  return (event) => {
    try {
      dispatch(event)
    } catch (error) {
      context.warn(`An event of type ${event.t} could not be read. ${describeError(error)}`)
    }
  }
}
