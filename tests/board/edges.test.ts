import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { until } from '../rig/until.ts'
import { change, holdTasks, read, task } from './work.ts'

const service = await startToolServer()
afterAll(service.close)

describe('the board at its edges', () => {
  const rig = useNode(eitherDatabase, {
    agents: {
      helper: { tools: { allow: ['board_*', 'note'], deny: [{ tool: 'note', when: { sender: 'user' } }] } },
    },
    tools: { note: service.tool('note') },
    workflows: {
      odd: {
        agent: 'helper',
        title: '{{inputs.name}}',
        inputs: { name: 'string' },
        steps: {
          heldOdd: { prompt: 'Price it.' },
          book: { needs: 'heldOdd', tool: 'note', input: { order: '{{steps.heldOdd.output.total}}' } },
          tell: { needs: 'heldOdd', prompt: 'Tell of {{steps.heldOdd.output.total}}.' },
        },
      },
    },
  })
  let asked: ReturnType<typeof holdTasks>
  beforeAll(() => {
    asked = holdTasks(rig.model)
  })
  const create = (tasks: object[], more = {}, api = rig.api) =>
    api.ok('POST', '/work', { title: 'Work', tasks, ...more })

  test('shows the run of a shared item none of its maker’s unshared work', async () => {
    await create([], { title: 'Secret plan' })
    await create([task('heldShared')], { title: 'For all', shared: true })
    ;(await asked('heldShared')).callTools(['board_read', {}])
    const next = await until('the result is in', () =>
      rig.model.calls.find((call) => call.results.length > 0),
    )
    const seen = JSON.stringify(next.results)
    expect([seen.includes('For all'), seen.includes('Secret plan')]).toEqual([true, false])
  })

  test('lends no rights to a task when an operator only changes what it waits for', async () => {
    const bo = await rig.api.as('user', { user: 'bo' })
    const item = await create(
      [{ key: 'first', title: 'First' }, task('heldBo', { dependsOn: ['first'] })],
      {},
      bo,
    )
    await change(rig.api, item, 'heldBo', { dependsOn: [] })
    const call = await asked('heldBo')
    call.reply()
    expect(call.body.tools?.map((tool) => tool.function.name)).not.toContain('note')
  })

  test.each(['\\u0000', '\\ud800'])('goes on when a field of an output holds %s', async (odd) => {
    const item = await rig.api.ok('POST', '/workflows/odd/start', { inputs: { name: 'Odd' } })
    ;(await asked('heldOdd')).reply(`{"total": "a${odd}"}`)
    await until('it has ended', async () => (await read(rig.api, item)).status !== 'open')
  })
})
