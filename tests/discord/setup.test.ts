import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PermissionFlagsBits as Permission } from '@discordjs/core'
import { expect, test } from 'vitest'
import { loadConfig } from '../../cli/src/config/load.ts'
import { run } from '../cli/run.ts'
import { scratchFolder } from '../rig/databases.ts'

const APPLICATION = '1234567890123456789'
const TOKEN = `${Buffer.from(APPLICATION).toString('base64url')}.made.up`

function configWith(lines: string, token = TOKEN) {
  const file = join(scratchFolder(), 'turnkeep.yaml')
  writeFileSync(
    file,
    `providers: { local: { type: openai-compatible, baseUrl: "http://127.0.0.1:1/v1" } }
agents: { helper: { model: local/any } }
surfaces:
  team:
    type: discord
    botToken: ${token}
    ${lines}`,
  )
  return file
}

test('the invite asks for just the permissions needed, for an id or the config’s token', async () => {
  const { stdout } = await run(['discord', 'invite', APPLICATION])
  expect(Object.fromEntries(new URL(stdout).searchParams)).toEqual({
    client_id: APPLICATION,
    scope: 'bot applications.commands',
    permissions: String(
      Permission.ViewChannel |
        Permission.SendMessages |
        Permission.AttachFiles |
        Permission.ReadMessageHistory |
        Permission.CreatePublicThreads |
        Permission.SendMessagesInThreads,
    ),
  })
  expect((await run(['discord', 'invite', '--config', configWith('')])).stdout).toBe(stdout)
})

test('a token in place of the id is refused, and not printed', async () => {
  const { code, stderr } = await run(['discord', 'invite', TOKEN])
  expect(code).toBe(2)
  expect(stderr).toContain('Application ID')
  expect(stderr).not.toContain(TOKEN)
})

test('ids without quotes keep their digits', async () => {
  const ids = ['1234567890123456789', '1234567890123456800', '81384788765712385', '18446744073709551615']
  const { config } = await loadConfig(
    configWith(`allow: { channels: [${ids}], users: ${ids[0]} }\n    alerts: ${ids[2]}`),
  )
  expect(config.surfaces.team).toMatchObject({ allow: { channels: ids, users: [ids[0]] }, alerts: ids[2] })
})

test.each([
  ['allow: { channels: [general] }', TOKEN, /"general" is not a channel’s id.*Developer Mode/],
  ['allow: { groups: ["<@&123>"] }', TOKEN, /Write just 123\./],
  ['alerts: https://discord.com/channels/1/22', TOKEN, /Write just 22\./],
  ['', `Bot ${TOKEN}`, /no "Bot" before it/],
  ['', APPLICATION, /application’s id/],
])('a mistake is named with its fix: %s %s', async (line, token, fix) => {
  await expect(loadConfig(configWith(line, token))).rejects.toThrow(fix)
})
