import { expect, test } from 'vitest'
import { run } from '../cli/run.ts'
import { LISTING_SCOPES, SlackWorkspace } from '../rig/slack-workspace.ts'

const manifest = async (...flags: string[]) => JSON.parse((await run(['slack', 'manifest', ...flags])).stdout)

test('the manifest is for Socket Mode, and each of its scopes serves a method or an event', async () => {
  const { settings, oauth_config } = await manifest()
  const forMethods = Object.values(new SlackWorkspace().methods).flatMap(([scope]) => scope || [])
  const forEvents = settings.event_subscriptions.bot_events.map((event) =>
    event === 'app_mention' ? 'app_mentions:read' : `${event.replace('message.', '')}:history`,
  )
  expect(settings.socket_mode_enabled).toBe(true)
  expect(new Set(oauth_config.scopes.bot)).toEqual(
    new Set([...forMethods, ...Object.values(LISTING_SCOPES), ...forEvents, 'commands']),
  )
})

test('with a public URL, events, presses and the command all go to the surface', async () => {
  const flags = ['--public-url', 'https://example.com/', '--surface', 'team', '--command', 'ask']
  const url = 'https://example.com/surfaces/team/events'
  expect(await manifest(...flags)).toMatchObject({
    features: { slash_commands: [{ command: '/ask', url }] },
    settings: {
      socket_mode_enabled: false,
      event_subscriptions: { request_url: url },
      interactivity: { request_url: url },
    },
  })
})

test('the Events API without a public URL is a mistake', async () => {
  expect(await run(['slack', 'manifest', '--mode', 'events'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('needs --public-url'),
  })
})
