/** Discord limits the size of an upload. In place of a file that is too large, people are told that it exists. */
import { GuildPremiumTier } from '@discordjs/core'
import { type Post, quote, type ToolFile } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'

const MIB = 1_048_576
const MAX_BYTES = 10 * MIB
const MAX_BYTES_WHEN_BOOSTED: Partial<Record<GuildPremiumTier, number>> = {
  [GuildPremiumTier.Tier2]: 50 * MIB,
  [GuildPremiumTier.Tier3]: 100 * MIB,
}

export async function fitsIn(
  bot: Bot,
  channel: string,
  { data }: ToolFile,
  signal: AbortSignal,
): Promise<boolean> {
  if (data.length <= MAX_BYTES) return true
  const { account: server } = await bot.channels.locate(channel, signal)
  if (!server) return false
  const { premium_tier: tier } = await bot.api.guilds.get(server, {}, { signal })
  return data.length <= (MAX_BYTES_WHEN_BOOSTED[tier] ?? MAX_BYTES)
}

/** The same post, with a sentence in place of its file. */
export function withoutFile({ file, ...post }: Post): Post {
  if (!file) return post
  const size = `${(file.data.length / MIB).toFixed(1)} MiB`
  const text = `The file ${quote(file.name)} has ${size}, more than Discord takes here. It is kept with this conversation, and can be downloaded in Turnkeep’s console.`
  return { ...post, text }
}
