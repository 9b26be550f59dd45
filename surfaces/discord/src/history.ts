import { type APIMessage, RESTJSONErrorCodes as Code } from '@discordjs/core'
import type { HistoryQuery, SurfaceMessage } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import { ignoring } from './errors.ts'
import { toIncoming } from './incoming.ts'

const PAGE_SIZE = 100
const DISCORD_EPOCH_MS = 1_420_070_400_000

/** A Discord id begins with its time. This returns an id that is lower than those of all messages from `ms` on. */
export function idBefore(ms: number): bigint {
  return (BigInt(Math.floor(ms) - DISCORD_EPOCH_MS) << 22n) - 1n
}

/**
 * A channel's messages between two ids, newest first. A forum has none, and nor has a thread that does not exist yet.
 */
export async function* messagesOf(
  { api }: Bot,
  channel: string,
  { after, before }: { after: bigint; before?: string | undefined },
  signal: AbortSignal,
): AsyncGenerator<APIMessage> {
  for (let end = before; ; ) {
    const page = await api.channels
      .getMessages(channel, { limit: PAGE_SIZE, before: end }, { signal })
      .catch(ignoring(Code.UnknownChannel, Code.CannotExecuteActionOnThisChannelType))
    const older = (page ?? []).filter(({ id }) => end === undefined || BigInt(id) < BigInt(end))
    const wanted = older.filter(({ id }) => BigInt(id) > after)
    yield* wanted
    if (wanted.length < PAGE_SIZE) return
    end = wanted.at(-1)?.id
  }
}

export async function readHistory(
  bot: Bot,
  query: HistoryQuery,
  signal: AbortSignal,
): Promise<SurfaceMessage[]> {
  const { channel, thread, before, since, limit } = query
  const location = await (thread
    ? bot.channels.locate(thread, signal).catch(ignoring(Code.UnknownChannel))
    : bot.channels.locate(channel, signal))
  if (!location) return []
  const after = query.after === undefined ? (since ? idBefore(since.getTime()) : 0n) : BigInt(query.after)

  const found: SurfaceMessage[] = []
  for await (const message of messagesOf(bot, thread ?? channel, { after, before }, signal)) {
    const incoming = await toIncoming(bot, message, location, signal)
    if (incoming && found.push(incoming) >= limit) break
  }
  // The message that a thread started from is in the parent channel, except in a forum.
  if (thread && BigInt(thread) > after && before !== thread && found.at(-1)?.id !== thread) {
    const firstIn = (id: string): Promise<APIMessage | undefined> =>
      bot.api.channels
        .getMessage(id, thread, { signal })
        .catch(ignoring(Code.UnknownMessage, Code.CannotExecuteActionOnThisChannelType))
    const first = (await firstIn(channel)) ?? (found.length >= limit ? await firstIn(thread) : undefined)
    const incoming = first && (await toIncoming(bot, first, { ...location, thread: undefined }, signal))
    if (incoming) found[Math.min(found.length, Math.max(limit - 1, 1))] = incoming
  }
  return found.reverse()
}
