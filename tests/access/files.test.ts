/** An agent's files are kept apart exactly as its memories are. */
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { holdTasks, task } from '../board/work.ts'
import { openSources, put } from '../builtin/sources.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { signedInWith } from '../rig/signed-in.ts'

const root = scratchFolder()
const agent = { tools: { allow: ['file_*'] } }
const rig = useNode(eitherDatabase, { agents: { helper: agent, old: agent }, builtin: { files: { root } } })

const run = async (api, call, fields = {}) => (await api.ask(plan(rig.model, [call]), fields)).reply
const write = (api, path, content, fields?) => run(api, ['file_write', { path, content }], fields)
const read = (api, path, fields?) => run(api, ['file_read', { path }], fields)

test('a service reads its own files, with any of its tokens, and no other service does', async () => {
  const [shop, blog] = [await rig.api.as('app', { name: 'shop' }), await rig.api.as('app', { name: 'blog' })]
  await write(shop, 'prices', 'for the shop')
  expect(await read(await rig.api.as('app', { name: 'shop' }), 'prices')).toBe('for the shop')
  expect(await read(blog, 'prices')).toContain('does not exist')
  expect(await read(shop, 'prices', { user: 'ada' })).toContain('does not exist')
})

test('an operator who writes in a service’s conversation works in that service’s folder', async () => {
  const turn = await (await rig.api.as('app')).ask(
    plan(rig.model, [['file_write', { path: 'a', content: 'ours' }]]),
  )
  expect(await read(rig.api, 'a', { conversationId: turn.conversationId })).toBe('ours')
  expect(await read(rig.api, 'a')).toContain('does not exist')
})

test('those who had the shared folder of 0.1.0 keep its files, and their changes stay their own', async () => {
  const shared = put(join(root, 'default/old/workspace/notes/plan.md'), 'from before')
  const [one, two, fields] = [await rig.api.as('app'), await rig.api.as('app'), { agent: 'old' }]
  expect(await read(one, 'notes/plan.md', fields)).toBe('from before')
  await write(one, 'notes/plan.md', 'changed', fields)
  expect(await read(two, 'notes/plan.md', fields)).toBe('from before')
  expect(await read(await signedInWith(rig.api), 'notes/plan.md', fields)).toBe('from before')
  expect(await read(one, 'notes/plan.md', fields)).toBe('changed')
  expect(await read(one, 'notes/plan.md', { ...fields, user: 'ada' })).toContain('does not exist')
  expect(readFileSync(shared, 'utf8')).toBe('from before')
})

test('a shared work item gets no copy of that folder', async () => {
  put(join(root, 'default/old/workspace/large.bin'), 'from before')
  const asked = holdTasks(rig.model)
  await rig.api.ok('POST', '/work', { title: 'Work', shared: true, tasks: [task('heldA', { agent: 'old' })] })
  ;(await asked('heldA')).callTools(['file_write', { path: 'new.txt', content: 'new' }])
  ;(await asked('heldA')).reply()
  const folders = readdirSync(join(root, 'default/old')).filter((name) => name.startsWith('service-work'))
  expect(folders.map((name) => readdirSync(join(root, 'default/old', name)))).toEqual([['new.txt']])
})

test('the copy is whole for calls that come together, keeps links as links, and skips pipes', async () => {
  const { call, own, folder } = await openSources(scratchFolder())
  for (let n = 0; n < 50; n++) put(own(`${n}`), 'old')
  symlinkSync(put(join(folder, 'outside'), 'secret'), own('link'))
  execFileSync('chmod', ['750', own('0')])
  execFileSync('mkfifo', [own('pipe')])
  const reads = Array.from({ length: 50 }, (_, n) =>
    call('file_read', { path: `${n}` }, { scope: 'service:a/b' }),
  )
  expect(new Set((await Promise.all(reads)).map(({ text }) => text))).toEqual(new Set(['old']))

  const folders = readdirSync(own('..')).sort()
  expect(folders).toEqual([expect.stringMatching(/^service-a-b-\w{24}$/), 'workspace'])
  const copy = own(`../${folders[0]}`)
  expect(readdirSync(copy)).toHaveLength(51)
  expect(readlinkSync(join(copy, 'link'))).toBe(join(folder, 'outside'))
  expect(statSync(join(copy, '0')).mode & 0o777).toBe(0o750)
})

test('a call with no scope, as an executor gets from a 0.1.0 server, works in the folder of its audience', async () => {
  const { call, own } = await openSources(scratchFolder())
  await call('file_write', { path: 'a', content: 'as before' }, { scope: undefined })
  expect(readFileSync(own('a'), 'utf8')).toBe('as before')
})
