import { describe, expect, test } from 'vitest'
import { hasTerminal, run, runInTerminal } from '../cli/run.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { runTurnkeep } from '../rig/processes.ts'
import { until } from '../rig/until.ts'
import { LINK, pasteAt, useTokenTools } from './token-tools.ts'

const rig = useNode(eitherDatabase, await useTokenTools())
const envOf = ({ url, token }) => ({ TURNKEEP_URL: url, TURNKEEP_TOKEN: token })
const personEnv = async (user: string) => envOf(await rig.api.as('user', { user }))

test('a person sets and removes a token, which is never an argument, and an admin sees only who has one', async () => {
  const env = await personEnv('ana')
  const connections = (args: string[], options = {}) => run(['connections', ...args], { env, ...options })
  const refused = await connections(['set', 'hr', 'pasted-by-ana'])
  expect([refused.code, refused.stderr.includes('pasted-by')]).toEqual([2, false])
  expect((await connections(['set', 'notes'])).stderr).toContain('connections connect notes')
  expect((await connections(['set', 'hr'], { stdin: 'pasted-by-ana\n' })).code).toBe(0)
  expect((await connections([])).stdout).toMatch(/^hr +token +own +connected/m)

  const admin = { env: envOf(rig.api) }
  const { stdout } = await connections(['holders'], admin)
  expect(stdout).toMatch(/hr +own +ana /)
  expect(stdout).not.toContain('pasted-by')
  expect((await connections(['revoke', /[\da-f-]{36}/.exec(stdout)[0]], admin)).code).toBe(0)
  expect((await rig.api.ok('GET', '/connection-holders')).items).toEqual([])

  expect(await pasteAt(rig.api, (await connections(['connect', 'hr'])).stdout)).toBe(200)
  expect(JSON.parse((await connections(['remove', 'hr', '--json'])).stdout).state).toBe('missing')
})

test('send shows a link and waits, and says when an admin must connect', async () => {
  const send = runTurnkeep(['send', plan(rig.model, [['hr']], [['wiki']])], { env: await personEnv('ben') })
  await until('it shows a link', () => LINK.test(send.output.stderr))
  expect(send.output.stderr).toContain(`Open this link: ${rig.api.url}/connect/`)
  await pasteAt(rig.api, send.output.stderr, 'pasted-by-ben')
  await until('it names an admin', () => /"wiki" is not connected\.\nAn admin must/.test(send.output.stderr))
  await run(['connections', 'decline', 'wiki'], { env: envOf(rig.api) })
  expect(await send.exited).toBe(0)
  expect(send.output.stdout).toMatch(/"account":"ben".*was declined/s)
})

describe.skipIf(!hasTerminal && !process.env.CI)('on a terminal', () => {
  test('a chat shows one link for each source, and a token is typed unseen', async () => {
    const env = await personEnv('cat')
    const chat = runInTerminal(['chat', '--new'], { env })
    await chat.sees('Ctrl-D leaves.')
    chat.type(`${plan(rig.model, [['hr'], ['hr']], [['crm']])}\r`)
    await chat.sees('Connection needed: "hr"', 'Open this link:', 'connections decline hr')
    await pasteAt(rig.api, chat.screen())
    await chat.sees('"hr" is connected.', 'Connection needed: "crm"', 'connections set crm')

    const set = runInTerminal(['connections', 'set', 'crm'], { env })
    await set.sees('(not shown): ')
    set.type('pasted-by-ben\r')
    expect([await set.exited, set.raw().includes('pasted-by')]).toEqual([0, false])
    await chat.sees('"account":"ben"')
    expect(chat.screen().match(/Open this link/g)).toHaveLength(2)
  })
})
