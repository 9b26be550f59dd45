/** Creates, edits and removes the bot's messages. */
import { RESTJSONErrorCodes as Code } from '@discordjs/core'
import type { Post, PostReceipt } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import { shorten } from './card.ts'
import { hasCode, ignoring, isTooLarge } from './errors.ts'
import { toIncoming } from './incoming.ts'
import { bodyOf, fileOf, nonceOf } from './outgoing.ts'
import { fitsIn, withoutFile } from './uploads.ts'

const MAX_THREAD_NAME_CHARS = 80

/** A thread gets the id of the message that it starts from, so a retry cannot create a second. */
async function startThread(bot: Bot, parent: string, id: string, signal: AbortSignal): Promise<void> {
  const { channels } = bot.api
  const first = await channels.getMessage(parent, id, { signal }).catch(ignoring(Code.MissingAccess))
  const firstMessage =
    first && (await toIncoming(bot, first, await bot.channels.locate(parent, signal), signal))
  const name = shorten(firstMessage?.text.replace(/\s+/g, ' ') || 'Conversation', MAX_THREAD_NAME_CHARS)
  const thread = await channels
    .createThread(parent, { name }, id, { signal })
    .catch(ignoring(Code.ThreadAlreadyCreatedForMessage))
  if (thread) bot.channels.remember(thread)
}

/**
 * Runs `change`, and unarchives the thread if Discord refuses it for that reason. A locked thread cannot be
 * unarchived.
 */
async function unarchiving<Result>(
  { api }: Bot,
  channel: string,
  signal: AbortSignal,
  change: () => Promise<Result>,
): Promise<Result> {
  try {
    return await change()
  } catch (error) {
    if (!hasCode(error, Code.InvalidActionOnArchivedThread)) throw error
    await api.channels.edit(channel, { archived: false }, { signal })
    return change()
  }
}

export async function send(bot: Bot, post: Post, signal: AbortSignal): Promise<PostReceipt> {
  const { id: channel, parent } = await bot.channels.resolve(post.address, signal)
  if (post.file && !(await fitsIn(bot, parent ?? channel, post.file, signal)))
    return send(bot, withoutFile(post), signal)
  const file = fileOf(post)
  const files = file && [{ name: file.name, contentType: file.mediaType, data: file.data }]
  const body = { ...bodyOf(post), files, nonce: nonceOf(post), enforce_nonce: true }
  const create = (): Promise<PostReceipt> => bot.api.channels.createMessage(channel, body, { signal })
  const { id } = await create().catch(async (error: unknown) => {
    if (post.file && isTooLarge(error)) return send(bot, withoutFile(post), signal)
    if (!parent || !hasCode(error, Code.UnknownChannel)) throw error
    await startThread(bot, parent, channel, signal)
    return create()
  })
  bot.nonces.remember(id, body.nonce)
  return { id }
}

export async function edit(bot: Bot, id: string, post: Post, signal: AbortSignal): Promise<void> {
  const { id: channel } = await bot.channels.resolve(post.address, signal)
  await unarchiving(bot, channel, signal, () =>
    bot.api.channels.editMessage(channel, id, bodyOf(post), { signal }),
  )
  // The edit may have turned a draft into the final post, which has another nonce.
  bot.nonces.remember(id, nonceOf(post))
}

export async function remove(bot: Bot, id: string, post: Post, signal: AbortSignal): Promise<void> {
  const { id: channel } = await bot.channels.resolve(post.address, signal)
  await unarchiving(bot, channel, signal, () =>
    bot.api.channels.deleteMessage(channel, id, { signal }),
  ).catch(ignoring(Code.UnknownMessage, Code.UnknownChannel))
}

/** Until the thread exists, typing is shown in its parent channel. So a turn with no reply leaves no empty thread. */
export async function showTyping(bot: Bot, id: string, address: string, signal: AbortSignal): Promise<void> {
  const { id: channel, parent = channel } = await bot.channels.resolve(address, signal)
  const isThreadMissing = channel === id && !bot.channels.has(channel)
  await bot.api.channels.showTyping(isThreadMissing ? parent : channel, { signal })
}
