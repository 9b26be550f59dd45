/**
 * Finds the channels, threads and DMs that were active while the bot was disconnected. A bot cannot list its DMs, so
 * only those of users that the config names are tried.
 */
import type { Bot } from './bot.ts'
import type { Location } from './channels.ts'
import { idBefore } from './history.ts'

/** Discord may restrict a bot that opens many DMs. */
const MAX_DMS = 20
/** Short, because new messages wait for the DMs to be opened. */
const OPEN_DMS_TIMEOUT_MS = 2000

async function activeIn(bot: Bot, server: string, after: bigint, signal: AbortSignal): Promise<Location[]> {
  const [channels, { threads }] = await Promise.all([
    bot.api.guilds.getChannels(server, { signal }),
    bot.api.guilds.getActiveThreads(server, { signal }),
  ])
  return [...channels, ...threads]
    .filter((channel) => 'last_message_id' in channel && BigInt(channel.last_message_id ?? 0) > after)
    .map((channel) => bot.channels.remember(channel, server))
}

/** The DMs of the users that the config names. A DM that cannot be opened in time is left out. */
async function namedDms({ channels, context }: Bot): Promise<Location[]> {
  const { allow, operators } = context.options
  const users = [...new Set([...operators.users, ...allow.users])].filter((user) => user !== '*')
  const signal = AbortSignal.timeout(OPEN_DMS_TIMEOUT_MS)
  const timedOut = new Promise<undefined>((resolve) =>
    signal.addEventListener('abort', () => resolve(undefined)),
  )
  const dms = await Promise.all(
    users
      .slice(0, MAX_DMS)
      .map((user) => Promise.race([channels.resolve(`@${user}`, signal).catch(() => undefined), timedOut])),
  )
  return dms.flatMap((dm) => (dm ? [{ channel: dm.id, isDirect: true }] : []))
}

export async function activePlaces(bot: Bot, since: Date, signal: AbortSignal): Promise<Location[]> {
  const after = idBefore(since.getTime())
  const servers = await bot.api.users.getGuilds({}, { signal })
  const found = await Promise.all([
    namedDms(bot),
    ...servers.map(({ id }) => activeIn(bot, id, after, signal)),
  ])
  return found.flat()
}
