/** Dispatches the socket's events: updates the caches, and passes messages and interactions to the gateway. */
import { GatewayDispatchEvents as Event, type GatewayDispatchPayload } from '@discordjs/core'
import type { Bot } from './bot.ts'
import { describeError } from './errors.ts'
import { answerInteraction } from './interactions.ts'
import { createMessageEvents } from './message-events.ts'

export function createDispatcher(bot: Bot, signal: AbortSignal): (event: GatewayDispatchPayload) => void {
  const { context, channels, people, nonces } = bot
  const messages = createMessageEvents(bot, signal)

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
        messages.created(event.d)
        return
      case Event.MessageUpdate:
        messages.updated(event.d)
        return
      case Event.MessageDelete:
        messages.deleted(event.d, [event.d.id])
        return
      case Event.MessageDeleteBulk:
        messages.deleted(event.d, event.d.ids)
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
