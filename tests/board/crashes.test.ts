import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { until } from '../rig/until.ts'
import { historyOf, keyOf, reaches, read, task } from './work.ts'

const SEED = Number(process.env.SEED ?? 5)

function seeded(seed: number) {
  let state = seed * 7919
  return (below: number) => {
    state = (state * 48_271) % 2_147_483_647
    return state % below
  }
}

test.skipIf(!hasPostgres)(
  `a diamond of five tasks finishes with each done once while processes are killed (seed ${SEED})`,
  async (context) => {
    const cluster = await startCluster(context, 'postgres', {
      agents: { helper: { tools: { allow: ['board_decide'] } } },
    })
    const random = seeded(SEED)
    let node = await cluster.spawn()
    // Each task asks the model twice. A kill comes up to 60 ms after an answer: before, in or after its commits.
    const killings = [1 + random(2), 4 + random(3), 8 + random(3)].map((answer) => ({
      answer,
      delay: random(60),
    }))
    let [answers, kills] = [0, 0]
    let restart: Promise<void> | undefined
    async function killAfter(delay: number) {
      await sleep(delay)
      await node.end('SIGKILL')
      node = await cluster.spawn()
      kills++
      restart = undefined
    }
    cluster.model.otherwise(async (call) => {
      // The work must not run out before the last kill.
      while (restart !== undefined) await restart
      if (call.response.destroyed) return
      const brief = call.body.messages[1]?.content ?? ''
      const [, key, id] = /Your task is (\S+) of the work item ([\w-]+)/.exec(brief) ?? []
      if (keyOf(call) && call.results.length === 0)
        call.callTools(['board_decide', { id, decision: key, reason: 'Its effect' }])
      else
        call.reply(`${key}(${[...brief.matchAll(/<output task="\w+">\n(.*)/g)].map(([, output]) => output)})`)
      const next = killings[kills]
      if (++answers >= next?.answer) restart = killAfter(next.delay)
    })

    const middle = ['b', 'c', 'd']
    const tasks = [
      task('a'),
      ...middle.map((key) => task(key, { dependsOn: ['a'] })),
      task('e', { dependsOn: middle }),
    ]
    const item = await node.api.ok('POST', '/work', { title: 'Diamond', tasks })
    for (const count of [1, 2, 3]) await until(`${count} processes were killed`, () => kills >= count)
    await reaches(node.api, item, 'review')

    const { tasks: after, decisions } = await read(node.api, item)
    const keys = ['a', ...middle, 'e']
    expect(after.map(({ runs }) => runs)).toEqual([1, 1, 1, 1, 1])
    expect(after[4].output).toBe('e(b(a()),c(a()),d(a()))')
    expect(decisions.map(({ decision }) => decision).sort()).toEqual(keys)
    expect((await historyOf(node.api, item)).filter((line) => line.startsWith('task.done')).sort()).toEqual(
      keys.map((key) => `task.done ${key}`),
    )
    const [{ attempts }] = await cluster.sql('select sum(attempt)::int as attempts from turnkeep.turns')
    expect(attempts, 'some kill took a running turn').toBeGreaterThan(5)
  },
  90_000,
)
