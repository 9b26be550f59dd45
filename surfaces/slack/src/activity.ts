/** Where somebody may have written during a gap, though Turnkeep has never heard from there. */
import type { Place } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { ignoring } from './errors.ts'
import { timeOf } from './messages.ts'

type Active = Place & { isDirect: boolean }

const Parents = z.object({
  messages: z.array(z.object({ ts: z.string(), latest_reply: z.string().optional() })),
})
const Directs = z.object({ channels: z.array(z.object({ id: z.string(), is_im: z.boolean().optional() })) })

async function activeThreads(api: Api, channel: string, since: Date, signal: AbortSignal): Promise<Active[]> {
  const { messages } = await api.read(Parents, 'conversations.history', { channel, limit: 200 }, signal)
  return messages
    .filter(({ latest_reply }) => latest_reply !== undefined && timeOf(latest_reply) >= since)
    .map(({ ts }) => ({ channel, thread: ts, isDirect: false }))
}

/** Slack does not say when each was last used. */
async function directChannels(api: Api, signal: AbortSignal): Promise<Active[]> {
  const { channels } = await api.read(Directs, 'conversations.list', { types: 'im', limit: 200 }, signal)
  return channels.filter(({ is_im }) => is_im).map(({ id }) => ({ channel: id, isDirect: true }))
}

/** What Slack refuses is left out here, as the health names a missing scope or a channel that cannot be read. */
export async function activePlaces(api: Api, since: Date, signal: AbortSignal): Promise<Active[]> {
  const listed = api.config.allow.channels.filter((channel) => channel !== '*')
  const searches = [...listed.map((id) => activeThreads(api, id, since, signal)), directChannels(api, signal)]
  const found = await Promise.all(searches.map((search) => search.catch(ignoring())))
  return found.flatMap((places) => places ?? [])
}
