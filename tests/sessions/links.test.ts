import { expect, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { linkIn, signIn, withCookie } from '../rig/cookies.ts'
import { newDatabase } from '../rig/databases.ts'
import { runTurnkeep, spawnNode } from '../rig/processes.ts'
import { until } from '../rig/until.ts'

test('the printed link gives a session that outlives a restart, but not the server’s token', async () => {
  const [database, config] = [await newDatabase('postgres'), configFor({ baseUrl: 'http://127.0.0.1:1/v1' })]
  const first = await spawnNode(database, config)
  await until('it prints its welcome', () => first.output.stderr.includes(`${first.url}/sign-in#link=`))
  const { browser } = await signIn(first.url, linkIn(first.output.stderr))
  expect(first.output.stdout).not.toContain('#link=')
  await first.end('SIGKILL')

  const second = await spawnNode(database, config)
  expect((await withCookie(second.url, browser.cookie).request('GET', '/me')).body.role).toBe('admin')
  const command = runTurnkeep(['console'], {
    env: { TURNKEEP_URL: second.url, TURNKEEP_TOKEN: SERVER_TOKEN },
  })
  expect(await command.exited).toBe(0)
  expect(command.output.stdout).toContain(`${second.url}/sign-in#link=`)
  expect((await signIn(second.url, linkIn(command.output.stdout))).status).toBe(201)

  const third = await spawnNode(database, config, { env: { TURNKEEP_TOKEN: 'a-token-in-place-of-the-old' } })
  expect((await withCookie(third.url, browser.cookie).request('GET', '/me')).status).toBe(401)
  expect((await signIn(third.url, linkIn(second.output.stderr))).status).toBe(401)
})
