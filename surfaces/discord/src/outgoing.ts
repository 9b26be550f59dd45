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

const LONGEST_NONCE = 25

/** An edit needs these too, or it pings. A preview would make Discord fetch any link that a model writes. */
export const QUIET = { allowed_mentions: { parse: [] }, flags: MessageFlags.SuppressEmbeds }

export function nonceOf({ key }: Post): string {
  return createHash('sha256').update(key).digest('base64url').slice(0, LONGEST_NONCE)
}

/** Each button's id ends with the nonce, which history does not keep. */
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
    ...QUIET,
    content: post.approval ? drawCard(post.approval).text : post.text,
    components: buttons.length > 0 ? [{ type: ComponentType.ActionRow, components: buttons }] : [],
  }
}
