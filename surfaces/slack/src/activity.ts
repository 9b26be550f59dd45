/**
 * Finds threads and DMs that may have been active while Turnkeep was disconnected, even if it has never seen them.
 */
import type { Place } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { ignoring } from './errors.ts'
import { timeOf } from './messages.ts'

type ActivePlace = Place & { isDirect: boolean }

const ThreadParents = z.object({
  messages: z.array(z.object({ ts: z.string(), latest_reply: z.string().optional() })),
})
const DirectChannels = z.object({
  channels: z.array(z.object({ id: z.string(), is_im: z.boolean().optional() })),
})

async function activeThreads(
  api: Api,
  channel: string,
  since: Date,
  signal: AbortSignal,
): Promise<ActivePlace[]> {
  const { messages } = await api.read(ThreadParents, 'conversations.history', { channel, limit: 200 }, signal)
  return messages
    .filter(({ latest_reply }) => latest_reply !== undefined && timeOf(latest_reply) >= since)
    .map(({ ts }) => ({ channel, thread: ts, isDirect: false }))
}

/** Lists all DMs, because Slack does not say when each was last used. */
async function directChannels(api: Api, signal: AbortSignal): Promise<ActivePlace[]> {
  const { channels } = await api.read(
    DirectChannels,
    'conversations.list',
    { types: 'im', limit: 200 },
    signal,
  )
  return channels.filter(({ is_im }) => is_im).map(({ id }) => ({ channel: id, isDirect: true }))
}

/**
 * A place that Slack refuses to list is skipped, as the surface's health already names a missing scope or an
 * unreadable channel.
 */
export async function activePlaces(api: Api, since: Date, signal: AbortSignal): Promise<ActivePlace[]> {
  const listed = api.config.allow.channels.filter((channel) => channel !== '*')
  const searches = [...listed.map((id) => activeThreads(api, id, since, signal)), directChannels(api, signal)]
  const found = await Promise.all(searches.map((search) => search.catch(ignoring())))
  return found.flatMap((places) => places ?? [])
}
