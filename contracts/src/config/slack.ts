import { z } from 'zod'
import { type Mistake, quote } from '../mistakes.ts'
import { surfaceSettings } from './surface-settings.ts'
import { Flag, HeaderValue, HttpUrl, Text } from './values.ts'

const Settings = z.strictObject({
  type: z.literal('slack'),
  mode: z.enum(['socket', 'events']).default('socket'),
  botToken: HeaderValue,
  appToken: HeaderValue.optional().describe('For Socket Mode.'),
  signingSecret: Text.pipe(z.string().trim()).optional().describe('For the Events API.'),
  apiUrl: HttpUrl.optional(),
  streaming: Flag.default(true).describe('Whether a reply in a thread grows as a native stream.'),
  ...surfaceSettings,
})
export type SlackConfig = z.infer<typeof Settings>

/** Where to find each credential in the Slack app's settings. */
export const slackCredentials = {
  botToken: 'the Bot User OAuth Token (xoxb-…) from the app’s page "OAuth & Permissions"',
  appToken: 'an App-Level Token (xapp-…) with connections:write from the app’s page "Basic Information"',
  signingSecret: 'the Signing Secret from the app’s page "Basic Information"',
} as const

/** Reports only what is certainly wrong, because local stand-ins for Slack have tokens of other shapes. */
function checkCredentials({ mode, botToken, appToken, signingSecret }: SlackConfig): Mistake[] {
  const mistake = (key: keyof typeof slackCredentials, problem: string, otherwise = ''): Mistake => ({
    path: [key],
    message: `${problem} Give ${slackCredentials[key]}${otherwise}.`,
  })
  const isAppToken = botToken.startsWith('xapp-')
  const isBotToken = /^xox[bp]-/.test(appToken ?? '')
  if (isAppToken && isBotToken)
    return [{ path: ['botToken'], message: 'botToken (xoxb-…) and appToken (xapp-…) are swapped.' }]
  return [
    botToken === '' && mistake('botToken', 'This is empty.'),
    isAppToken && mistake('botToken', 'This is an app-level token.'),
    isBotToken && mistake('appToken', 'This is not an app-level token.'),
    mode === 'socket' &&
      !appToken &&
      mistake('appToken', 'Socket Mode needs appToken.', ', or set "mode: events"'),
    mode === 'events' && !signingSecret && mistake('signingSecret', 'The Events API needs signingSecret.'),
  ].filter((found) => found !== false)
}

const ID_SOURCES = {
  channel: 'Use the channel’s id (C…), from the foot of its details in Slack.',
  user: 'Use the member’s id (U…), from "Copy member ID" in their profile.',
  group: 'Use the group’s id (S…), from "Copy group ID" in its menu.',
}

function checkIds({ allow, operators, routes, approvals, alerts }: SlackConfig): Mistake[] {
  const check = (
    kind: keyof typeof ID_SOURCES,
    ids: string[] | string | undefined,
    ...path: Mistake['path']
  ): Mistake[] =>
    [ids ?? []]
      .flat()
      .filter((id) => /^[#@]/.test(id))
      .map((name) => ({ path, message: `${quote(name)} is a name. ${ID_SOURCES[kind]}` }))
  // `approvals.channel` and `alerts` are addresses, where `@` and a user's id means a DM.
  const unlessDirect = (address?: string): string | undefined =>
    address?.startsWith('@') ? undefined : address
  return [
    ...check('channel', allow.channels, 'allow', 'channels'),
    ...check('user', allow.users, 'allow', 'users'),
    ...check('group', allow.groups, 'allow', 'groups'),
    ...check('user', operators.users, 'operators', 'users'),
    ...check('group', operators.groups, 'operators', 'groups'),
    ...routes.flatMap(({ channel }, index) => check('channel', channel, 'routes', index, 'channel')),
    ...check('channel', unlessDirect(approvals.channel), 'approvals', 'channel'),
    ...check('channel', unlessDirect(alerts), 'alerts'),
  ]
}

export const SlackConfig = Settings.superRefine(
  (config, context) => {
    for (const mistake of [...checkCredentials(config), ...checkIds(config)])
      context.addIssue({ code: 'custom', ...mistake })
  },
  { when: ({ issues }) => issues.length === 0 },
)
