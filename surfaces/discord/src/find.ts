/**
 * Finds out whether a post already exists. Discord drops a repeated nonce only for a few minutes, and a retry may
 * come later than that. So if this process has not seen the nonce, it searches the channel's history. Messages in
 * history may lack their nonce: drafts and open cards are recognised by their buttons, and other posts by their
 * content.
 */
import { type APIMessage, RESTJSONErrorCodes as Code, ComponentType, MessageType } from '@discordjs/core'
import { type Post, type PostReceipt, SurfaceRefusal } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import { hasCode, ignoring } from './errors.ts'
import { idBefore, messagesOf } from './history.ts'
import { bodyOf, nonceOf } from './outgoing.ts'
import { withoutFile } from './uploads.ts'

/** How far the database's clock and Discord's may differ. */
const MAX_CLOCK_SKEW_MS = 120_000
const MAX_MESSAGES = 5000
/** Discord drops a repeated nonce for "a few minutes", so at least for this long. */
const NONCE_LASTS_MS = 90_000

function nonceInButtons({ components = [] }: APIMessage): string | undefined {
  const [row] = components
  const button = row?.type === ComponentType.ActionRow ? row.components[0] : undefined
  return button && 'custom_id' in button ? button.custom_id.split(':').at(-1) : undefined
}

/** Discord trims a text, and may change a file's name or strip an image's metadata. */
function hasContentOf({ content, attachments: [attached] }: APIMessage, post: Post): boolean {
  const { file } = post
  if (!file || !attached) return content.trim() === bodyOf(withoutFile(post)).content.trim()
  const letters = (name: string): string => name.replace(/[^a-z\d]/gi, '')
  return letters(attached.filename) === letters(file.name)
}

async function isPost({ context, nonces }: Bot, message: APIMessage, post: Post): Promise<boolean> {
  const nonce = nonceInButtons(message) ?? nonces.nonceOf(message.id)
  if (nonce !== undefined) return nonce === nonceOf(post)
  // A message that is another delivery's receipt only happens to have the same text.
  return !post.draft && hasContentOf(message, post) && !(await context.hasReceipt(message.id))
}

/** Without Read Message History, Discord lists no messages and gives no error. Only a read of one message tells. */
async function refuseIfUnreadable(
  { api }: Bot,
  id: string,
  after: bigint,
  signal: AbortSignal,
): Promise<void> {
  const channel = await api.channels.get(id, { signal }).catch(ignoring(Code.UnknownChannel))
  const last = channel && 'last_message_id' in channel ? channel.last_message_id : undefined
  if (!last || BigInt(last) <= after) return
  await api.channels
    .getMessage(id, last, { signal })
    .catch(ignoring(Code.UnknownMessage))
    .catch((error: unknown) => {
      if (!hasCode(error, Code.MissingAccess, Code.MissingPermissions)) throw error
      throw new SurfaceRefusal(
        'It may have been posted already, and the bot cannot look. Give it Read Message History in that channel, and retry.',
      )
    })
}

export async function find(bot: Bot, post: Post, signal: AbortSignal): Promise<PostReceipt | undefined> {
  const nonce = nonceOf(post)
  const seen = bot.nonces.messageWith(nonce)
  if (seen) return { id: seen }

  const { id: channel } = await bot.channels.resolve(post.address, signal)
  const self = await bot.people.self(signal)
  const after = idBefore(post.createdAt.getTime() - MAX_CLOCK_SKEW_MS)
  let read = 0
  for await (const message of messagesOf(bot, channel, { after }, signal)) {
    if (++read > MAX_MESSAGES) throw new Error('The channel has too many messages since to find the post.')
    const { id, author, type } = message
    if (author.id !== self || type !== MessageType.Default || !(await isPost(bot, message, post))) continue
    // A search for another post with the same content may have matched this message meanwhile.
    if ((nonceInButtons(message) ?? bot.nonces.nonceOf(id) ?? nonce) !== nonce) continue
    bot.nonces.remember(id, nonce)
    return { id }
  }
  if (read === 0 && Date.now() - post.createdAt.getTime() > NONCE_LASTS_MS)
    await refuseIfUnreadable(bot, channel, after, signal)
  return undefined
}
