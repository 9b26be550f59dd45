/** Turns a post into the body of one of Discord's messages. */
import { createHash } from 'node:crypto'
import {
  type APIButtonComponentWithCustomId,
  ButtonStyle,
  ComponentType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
} from '@discordjs/core'
import type { Post, ToolFile } from '@turnkeep/contracts'
import { cardButtons, drawCard } from './card.ts'

const MAX_NONCE_CHARS = 25

/**
 * Turns off pings and link previews. An edit needs this too. A preview would make Discord fetch any link that a model
 * writes.
 */
export const NO_PINGS_OR_PREVIEWS = { allowed_mentions: { parse: [] }, flags: MessageFlags.SuppressEmbeds }

export function nonceOf({ key }: Post): string {
  return createHash('sha256').update(key).digest('base64url').slice(0, MAX_NONCE_CHARS)
}

/** Each button's id ends with the nonce, because a message in history may lack its own. */
function buttonsOf(post: Post): APIButtonComponentWithCustomId[] {
  if (post.approval) return cardButtons(post.approval, nonceOf(post))
  if (!post.draft) return []
  const look = { label: 'Writing…', style: ButtonStyle.Secondary, disabled: true } as const
  return [{ ...look, type: ComponentType.Button, custom_id: `draft:${nonceOf(post)}` }]
}

export function fileOf({ approval, file }: Post): ToolFile | undefined {
  return approval ? drawCard(approval).file : file
}

export function bodyOf(post: Post): RESTPostAPIChannelMessageJSONBody & { content: string } {
  const buttons = buttonsOf(post)
  return {
    ...NO_PINGS_OR_PREVIEWS,
    content: post.approval ? drawCard(post.approval).text : post.text,
    components: buttons.length > 0 ? [{ type: ComponentType.ActionRow, components: buttons }] : [],
  }
}
