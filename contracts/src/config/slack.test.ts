import { expect, test } from 'vitest'
import { SurfaceConfig } from './surfaces.ts'

function mistakesIn(settings: object) {
  const { error } = SurfaceConfig.safeParse({ type: 'slack', botToken: 'bot', appToken: 'app', ...settings })
  return (error?.issues ?? []).map(({ path, message }) => `${path.join('.')}: ${message}`)
}

test.for<[object, RegExp]>([
  [{ appToken: undefined }, /^appToken: Socket Mode needs.*connections:write.*mode: events/],
  [{ mode: 'events' }, /^signingSecret: The Events API needs.*Basic Information/],
  [{ mode: 'events', signingSecret: ' ' }, /^signingSecret: /],
  [{ botToken: '' }, /^botToken: This is empty/],
  [{ botToken: 'xapp-1', appToken: 'xoxb-1' }, /swapped/],
  [{ botToken: 'xapp-1' }, /^botToken: This is an app-level token/],
  [{ appToken: 'xoxb-1' }, /^appToken: This is not an app-level token/],
  [{ allow: { channels: '#general' } }, /^allow.channels: "#general" is a name.*id/],
  [{ operators: { users: ['@ann'] } }, /^operators.users: .*Copy member ID/],
  [{ routes: [{ channel: '#ops', agent: 'a' }] }, /^routes.0.channel: /],
  [{ alerts: '#ops' }, /^alerts: /],
  [{ allow: 5 }, /^allow: /],
])('%j is one mistake, with its fix', ([settings, expected]) => {
  expect(mistakesIn(settings)).toEqual([expect.stringMatching(expected)])
})

test('tokens and ids of any other shape pass', () => {
  expect(mistakesIn({ allow: { channels: ['general', '*'], users: [7] }, alerts: '@U1' })).toEqual([])
})
