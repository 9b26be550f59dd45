import { z } from 'zod'
import { quote } from '../mistakes.ts'
import { surfaceSettings } from './surface-settings.ts'
import { HeaderValue, HttpUrl } from './values.ts'

type Kind = 'server' | 'channel' | 'user' | 'role'

const BotToken = HeaderValue.pipe(
  z
    .string()
    .min(1, 'This is empty. In the Developer Portal, open Bot and press Reset Token')
    .regex(/^\S*$/, 'Write the token alone, with no space and no "Bot" before it')
    .refine(
      (token) => !/^(\d{17,20}|[\da-f]{64})$/.test(token),
      'This is the application’s id or public key. For the token, open Bot and press Reset Token',
    ),
)

const Settings = z.strictObject({
  type: z.literal('discord'),
  botToken: BotToken,
  apiUrl: HttpUrl.optional().describe('In place of https://discord.com/api.'),
  ...surfaceSettings,
})

function describeBadId(written: string, kind: Kind): string {
  const isWrapped = /^(<[@#][!&]?|https:\/\/[\w.]*discord\.com\/channels\/)\d/.test(written)
  const ids = isWrapped ? written.match(/\d+/g) : null
  const id = ids?.[kind === 'channel' && ids.length > 1 ? 1 : 0]
  const fix = id
    ? `Write just ${id}.`
    : `Turn on Developer Mode in Discord’s settings, right-click the ${kind}, and copy its ID.`
  return `${quote(written)} is not a ${kind}’s id. ${fix}`
}

function checkIds(settings: z.infer<typeof Settings>, context: z.RefinementCtx): void {
  function check(
    kind: Kind,
    path: (string | number)[],
    ids: string | string[] = [],
    form = /^\d{1,20}$/,
  ): void {
    for (const [index, id] of [ids].flat().entries()) {
      if (form.test(id)) continue
      const where = Array.isArray(ids) ? [...path, index] : path
      context.addIssue({ code: 'custom', path: where, message: describeBadId(id, kind) })
    }
  }
  const { allow, operators, routes, approvals, alerts } = settings
  const idOrAll = /^(\d{1,20}|\*)$/
  const address = /^(@\d+|\d+(\/\d+)?)$/
  check('channel', ['allow', 'channels'], allow.channels, idOrAll)
  check('user', ['allow', 'users'], allow.users, idOrAll)
  check('role', ['allow', 'groups'], allow.groups)
  check('user', ['operators', 'users'], operators.users)
  check('role', ['operators', 'groups'], operators.groups)
  check('channel', ['approvals', 'channel'], approvals.channel, address)
  check('channel', ['alerts'], alerts, address)
  for (const [index, { account, channel }] of routes.entries()) {
    check('server', ['routes', index, 'account'], account)
    check('channel', ['routes', index, 'channel'], channel)
  }
}

export const DiscordConfig = Settings.superRefine(checkIds)
export type DiscordConfig = z.infer<typeof DiscordConfig>
