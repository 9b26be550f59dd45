/** Finds places that may have been active while Turnkeep was disconnected, even if it has never seen them. */
import type { Place } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { ignoring } from './errors.ts'
import { timeOf } from './messages.ts'

/** The most that Slack gives in one answer. */
const PAGE_SIZE = 999
const MAX_PAGES = 5

const ThreadParents = z.object({
  messages: z.array(z.object({ ts: z.string(), latest_reply: z.string().optional() })).default([]),
})
const Channels = z.object({
  channels: z
    .array(
      z.object({
        id: z.string(),
        is_im: z.boolean().default(false),
        is_user_deleted: z.boolean().optional(),
      }),
    )
    .default([]),
  response_metadata: z.object({ next_cursor: z.string().nullish() }),
})

/** A channel that Slack refuses to show is skipped, as the surface's health already names it. */
export async function activeThreads(
  api: Api,
  channel: string,
  since: Date,
  signal: AbortSignal,
): Promise<string[]> {
  const reading = api.read(ThreadParents, 'conversations.history', { channel, limit: PAGE_SIZE }, signal)
  return ((await reading.catch(ignoring()))?.messages ?? [])
    .filter(({ latest_reply }) => latest_reply !== undefined && timeOf(latest_reply) >= since)
    .map(({ ts }) => ts)
}

/** The bot's own conversations of one type. There are none if the token lacks the scope, which the health names. */
async function conversationsOf(api: Api, types: string, signal: AbortSignal): Promise<string[]> {
  // For a channel, `conversations.list` would name all of the workspace's.
  const method = types === 'im' ? 'conversations.list' : 'users.conversations'
  const ids: string[] = []
  let cursor: string | undefined
  for (let count = 0; count < MAX_PAGES; count++) {
    const args = { types, exclude_archived: true, limit: PAGE_SIZE, cursor }
    const page = await api.read(Channels, method, args, signal).catch(ignoring())
    ids.push(
      ...(page?.channels ?? [])
        .filter(({ is_im, is_user_deleted }) => is_im === (types === 'im') && !is_user_deleted)
        .map(({ id }) => id),
    )
    cursor = page?.response_metadata.next_cursor ?? undefined
    if (!cursor) break
  }
  return ids
}

/** Names all DMs and, where `*` admits them, all channels that the bot is in. Slack does not say when each was last used. */
export async function activePlaces(
  api: Api,
  signal: AbortSignal,
): Promise<(Place & { isDirect: boolean })[]> {
  const channelTypes = api.config.allow.channels.includes('*')
    ? ['public_channel', 'private_channel', 'mpim']
    : []
  const found = await Promise.all(
    [...channelTypes, 'im'].map(async (type) =>
      (await conversationsOf(api, type, signal)).map((channel) => ({ channel, isDirect: type === 'im' })),
    ),
  )
  return found.flat()
}
