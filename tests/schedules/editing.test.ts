import { expect, test } from 'vitest'
import type { Api } from '../rig/api.ts'
import { useNode } from '../rig/in-process.ts'
import { ended, plan } from '../rig/plans.ts'

const rig = useNode('postgres', {
  agents: { helper: { tools: { allow: ['schedule_*'] } }, second: {} },
  schedules: { fixed: { every: '1d', prompt: 'From the config' } },
})
const nightly = { prompt: 'Report', cron: '0 3 * * *', timezone: 'Asia/Tokyo', tools: ['memory_*'] }
const create = (api: Api) => api.ok('POST', '/schedules', nightly)
const edit = (api: Api, { id }, fields: object) => api.request('PATCH', `/schedules/${id}`, fields)
const listed = async (source: string) =>
  (await rig.api.ok('GET', '/schedules')).items.find((schedule) => schedule.source === source)

test('new times leave its rights and its pause, and a new prompt runs with the editor’s rights', async () => {
  const [maker, editor] = [await rig.api.as('admin'), await rig.api.as('operator')]
  const made = await create(maker)
  const retimed = (await edit(editor, made, { cron: '30 4 * * *', prompt: 'Report', name: 'early' })).body
  expect(retimed).toMatchObject({ principal: made.principal, name: 'early', tools: ['memory_*'] })
  expect(retimed.timing).toEqual({ cron: '30 4 * * *', timezone: 'Asia/Tokyo' })
  expect(retimed.nextAt).toMatch(/T19:30:00/)
  await editor.ok('POST', `/schedules/${made.id}/pause`)
  expect((await edit(editor, made, { every: '2h' })).body).toMatchObject({ status: 'paused', nextAt: null })

  await edit(editor, made, { prompt: 'Report more' })
  await rig.api.ok('DELETE', `/tokens/${maker.id}`)
  const run = await editor.ok('POST', `/schedules/${made.id}/runs`)
  expect(await ended(rig.api, run)).toMatchObject({ status: 'completed', principal: { role: 'operator' } })
  expect((await rig.api.events(run))[0].data.text).toBe('Report more')
})

test('taking away its limit on tools also makes it the editor’s', async () => {
  const { body } = await edit(await rig.api.as('operator'), await create(rig.api), { tools: null })
  expect(body).toMatchObject({ tools: null, principal: { role: 'operator' } })
})

test('a private schedule stays private, to whoever rewrote it', async () => {
  const [ada, bob] = [
    await rig.api.as('operator', { user: 'ada' }),
    await rig.api.as('operator', { user: 'bob' }),
  ]
  const made = await create(ada)
  expect((await edit(rig.api, made, { prompt: 'Other' })).status).toBe(403)
  const { body } = await edit(bob, made, { prompt: 'Other' })
  expect(body).toMatchObject({ principal: { user: 'bob' }, audience: `person:${body.principal.personId}` })
})

test('one from the config is changed there, and one that an agent made keeps its words', async () => {
  expect((await edit(rig.api, await listed('config'), { every: '2d' })).body.detail).toMatch(
    /from the config/,
  )
  await rig.api.ask(plan(rig.model, [['schedule_create', { prompt: 'Remind me', every: '1d' }]]), {
    user: 'ada',
  })
  const own = await listed('tool')
  expect((await edit(rig.api, own, { prompt: 'Pay me' })).body.detail).toMatch(/An agent made this/)
  expect((await edit(rig.api, own, { every: '2d' })).body).toMatchObject({
    prompt: 'Remind me',
    principal: own.principal,
  })
})

test.each([
  [{ cron: 'often' }, 400],
  [{ at: '2001-01-01T00:00:00Z' }, 400],
  [{ cron: '@daily', every: '1h' }, 400],
  [{ workflow: 'none' }, 400],
  [{ deliver: { surface: 'none' } }, 400],
  [{ agent: 'second' }, 404],
])('%j is refused, and changes nothing', async (fields, status) => {
  const limited = await rig.api.as('operator', { agents: ['helper'] })
  const made = await create(limited)
  expect((await edit(limited, made, { name: 'changed', ...fields })).status).toBe(status)
  expect(await limited.ok('GET', `/schedules/${made.id}`)).toEqual(made)
})
