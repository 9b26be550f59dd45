/** Every scope of the bot token, with what it is for. */
export const SCOPES = {
  'app_mentions:read': 'hearing mentions',
  'channels:history': 'public channels',
  'groups:history': 'private channels',
  'im:history': 'DMs',
  'mpim:history': 'group DMs',
  'chat:write': 'replies',
  'im:read': 'catching up on a first DM',
  'channels:read': 'catching up in public channels that only * admits',
  'groups:read': 'catching up in private channels that only * admits',
  'mpim:read': 'catching up in group DMs that only * admits',
  'im:write': 'beginning a DM',
  'reactions:write': 'the sign of work',
  'files:read': 'attachments',
  'files:write': 'sending files',
  'users:read': 'people’s names',
  'usergroups:read': 'user groups',
  commands: 'the slash command',
} as const

export const ADD_SCOPE = 'Add what is missing on the app’s page "OAuth & Permissions", and reinstall the app.'

const FOR_ALL_CHANNELS = ['channels:read', 'groups:read', 'mpim:read']
const ESSENTIAL = ['chat:write', 'channels:history', 'im:history']

/** Undefined if the token has every scope that it needs. */
export function checkScopes(
  granted: string[],
  { usesGroups, admitsAllChannels }: { usesGroups: boolean; admitsAllChannels: boolean },
): { isEssential: boolean; detail: string } | undefined {
  const unused = [...(usesGroups ? [] : ['usergroups:read']), ...(admitsAllChannels ? [] : FOR_ALL_CHANNELS)]
  const missing = Object.entries(SCOPES).filter(
    ([scope]) => !granted.includes(scope) && !unused.includes(scope),
  )
  if (missing.length === 0) return undefined
  const list = missing.map(([scope, use]) => `${scope} (for ${use})`).join(', ')
  return {
    isEssential: missing.some(([scope]) => ESSENTIAL.includes(scope) || scope === 'usergroups:read'),
    detail: `The bot token lacks ${list}. ${ADD_SCOPE}`,
  }
}
