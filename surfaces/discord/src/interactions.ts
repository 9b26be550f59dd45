/**
 * Answers slash commands and button presses. Discord needs an acknowledgement within 3 s, so it is sent before the
 * result.
 */
import {
  type APIApplicationCommandInteraction,
  type APIInteraction,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  InteractionContextType,
  InteractionType,
  MessageFlags,
} from '@discordjs/core'
import type { SurfaceEvent } from '@turnkeep/contracts'
import { splitForDiscord } from '@turnkeep/contracts/markdown'
import type { Bot } from './bot.ts'
import { readButton, shorten } from './card.ts'
import { describeError } from './errors.ts'
import { NO_PINGS_OR_PREVIEWS } from './outgoing.ts'
import { nameOf } from './people.ts'

const MAX_DESCRIPTION_CHARS = 100
const FAILED = 'That did not go through. Please try again.'

export async function registerCommands({ api, context }: Bot, application: string): Promise<void> {
  const commands = context.commands.map(({ name, summary, argument }) => ({
    type: ApplicationCommandType.ChatInput as const,
    name,
    description: shorten(summary, MAX_DESCRIPTION_CHARS),
    options: argument
      ? [
          {
            type: ApplicationCommandOptionType.String as const,
            name: 'what',
            description: argument.description,
          },
        ]
      : [],
    contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
  }))
  await api.applicationCommands.bulkOverwriteGlobalCommands(application, commands)
}

function happeningOf(
  bot: Bot,
  { channel, guild_id, member, user = member?.user }: APIInteraction,
): SurfaceEvent | undefined {
  if (!channel || !user) return undefined
  bot.people.rememberUser(user, guild_id, member)
  return { ...bot.channels.remember(channel, guild_id), sender: { id: user.id, name: nameOf(user, member) } }
}

function argumentOf(data: APIApplicationCommandInteraction['data']): string | undefined {
  const [option] = (data.type === ApplicationCommandType.ChatInput && data.options) || []
  return option?.type === ApplicationCommandOptionType.String ? option.value : undefined
}

export async function answerInteraction(bot: Bot, interaction: APIInteraction): Promise<void> {
  const { context } = bot
  const { interactions } = bot.api
  const { id, token, application_id: application } = interaction
  const happening = happeningOf(bot, interaction)
  if (!happening) return

  function failed(error: unknown): string {
    context.warn(`A command or a press failed. ${describeError(error)}`)
    return FAILED
  }
  async function replyEphemerally(parts: string[]): Promise<void> {
    const flags = NO_PINGS_OR_PREVIEWS.flags | MessageFlags.Ephemeral
    for (const content of parts)
      await interactions.followUp(application, token, { ...NO_PINGS_OR_PREVIEWS, content, flags })
  }

  if (interaction.type === InteractionType.ApplicationCommand) {
    const [, answer] = await Promise.all([
      interactions.defer(id, token, { flags: MessageFlags.Ephemeral }),
      context
        .command({ ...happening, id, name: interaction.data.name, argument: argumentOf(interaction.data) })
        .catch(failed),
    ])
    const [content, ...more] = splitForDiscord(answer)
    await interactions.editReply(application, token, { ...NO_PINGS_OR_PREVIEWS, content })
    await replyEphemerally(more)
  } else if (interaction.type === InteractionType.MessageComponent) {
    const button = readButton(interaction.data.custom_id)
    const [, refusal] = await Promise.all([
      interactions.deferMessageUpdate(id, token),
      button && context.decide({ ...happening, ...button }).catch(failed),
    ])
    if (refusal) await replyEphemerally(splitForDiscord(refusal))
  }
}
