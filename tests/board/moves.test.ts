import { expect, test } from 'vitest'
import { useNode } from '../rig/in-process.ts'
import { until } from '../rig/until.ts'

const rig = useNode('postgres')
const create = (tasks: object[] = []) => rig.api.ok('POST', '/work', { title: 'Launch', tasks })
const move = ({ id, version }, status: string) =>
  rig.api.request('POST', `/work/${id}/move`, { version, status })

test('an item without tasks goes where it is put, unless it has changed since it was read', async () => {
  const made = await create()
  let item = made
  for (const status of ['review', 'blocked', 'open']) {
    item = (await move(item, status)).body
    expect(item).toMatchObject({ status, held: status === 'blocked' })
  }
  expect((await move(made, 'review')).body.detail).toMatch(/is at version 4/)
})

test('no task starts while its item is on hold', async () => {
  const made = await create([
    { key: 'first', title: 'By hand' },
    { key: 'second', title: 'By an agent', agent: 'helper', dependsOn: ['first'] },
  ])
  expect((await move(made, 'review')).body.detail).toMatch(/still open: first, second/)
  await move(made, 'blocked')
  const held = await rig.api.ok('PATCH', `/work/${made.id}/tasks/first`, {
    version: made.tasks[0].version,
    status: 'done',
  })
  expect(held).toMatchObject({ status: 'blocked', tasks: [{ status: 'done' }, { status: 'ready', runs: 0 }] })

  expect((await move(held, 'open')).body.tasks[1].status).toBe('running')
  const finished = await until('it is in review', async () => {
    const item = await rig.api.ok('GET', `/work/${made.id}`)
    return item.status === 'review' && item
  })
  expect((await move(finished, 'open')).body.detail).toMatch(/Add a task/)
})

test('closed items are listed in the order of their closing, and any can be searched', async () => {
  const make = (title: string) => rig.api.ok('POST', '/work', { title, description: '100% 盘点' })
  const [older, newer] = [await make('Older'), await make('Newer'), await make('Unclosed')]
  const close = ({ id, version }, cancel: boolean) =>
    rig.api.ok('POST', `/work/${id}/close`, { version, cancel })
  const { closedAt } = await close(newer, false)
  await until('the clock has moved on', () => Date.now() > Date.parse(closedAt) + 1)
  await close(older, true)
  const first = await rig.api.ok('GET', '/work?status=closed&limit=1')
  const second = await rig.api.ok('GET', `/work?status=closed&limit=1&cursor=${first.next}`)
  expect([...first.items, ...second.items].map(({ title }) => title)).toEqual(['Older', 'Newer'])
  const found = await rig.api.ok('GET', `/work?status=unclosed&q=${encodeURIComponent('% 盘')}`)
  expect(found.items).toMatchObject([{ title: 'Unclosed' }])
})
