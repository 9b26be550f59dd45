import { quote } from '@turnkeep/contracts'
import { loadConfig } from '../config/load.ts'
import { CommandError } from '../exit.ts'

/** Each permission's bit. The SDK has these too, but is too heavy to load for six numbers. */
const PERMISSIONS = {
  viewChannel: 10,
  sendMessages: 11,
  attachFiles: 15,
  readMessageHistory: 16,
  createPublicThreads: 35,
  sendMessagesInThreads: 38,
}

const WHERE_TO_FIND_ID = 'Give the Application ID from General Information in the Developer Portal.'
const isId = (text: string): boolean => /^\d{17,20}$/.test(text)

function linkFor(application: string): string {
  const permissions = Object.values(PERMISSIONS).reduce((sum, bit) => sum + 2 ** bit, 0)
  const query = {
    client_id: application,
    scope: 'bot applications.commands',
    permissions: String(permissions),
  }
  return `https://discord.com/oauth2/authorize?${new URLSearchParams(query)}`
}

/** A token begins with its bot's id in base64, and a bot has the id of its application. */
function applicationOf(surface: string, token: string): string {
  const id = Buffer.from(token.split('.')[0] ?? '', 'base64').toString()
  if (isId(id)) return id
  throw new CommandError(
    'usage',
    `The botToken of ${quote(surface)} is not shaped like a bot’s token. ${WHERE_TO_FIND_ID}`,
  )
}

export async function invite(application: string | undefined, flags: { config?: string }): Promise<void> {
  if (application !== undefined) {
    // The argument is not quoted in the error, as it may be the token.
    if (!isId(application)) throw new CommandError('usage', `An id has 17 to 20 digits. ${WHERE_TO_FIND_ID}`)
    return console.log(linkFor(application))
  }
  const { config } = await loadConfig(flags.config)
  const bots = Object.entries(config.surfaces).flatMap(([name, surface]) =>
    surface.type === 'discord' ? [{ name, link: linkFor(applicationOf(name, surface.botToken)) }] : [],
  )
  if (bots.length === 0)
    throw new CommandError('usage', `No config has a surface of type discord. ${WHERE_TO_FIND_ID}`)
  for (const { name, link } of bots) console.log(bots.length > 1 ? `${name}: ${link}` : link)
}
