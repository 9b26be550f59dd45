import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { SILENCE } from '@turnkeep/contracts'
import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { startModelServer } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'

const [startTurnkeep, tryIt] = blocksOf('daily-briefing')

test('the daily briefing runs as its README says', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  model.otherwise((call) => {
    if (call.unanswered.join().includes('Heartbeat')) call.reply(SILENCE)
    else if (call.results.length > 0) call.reply(`Good morning. ${call.results.join()}`)
    else call.callTools(['memory_search', { query: 'deadline' }])
  })
  const { cwd, terminal } = copyExample('daily-briefing', {
    MODEL_URL: model.baseUrl,
    TURNKEEP_PORT: '0',
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  })
  await terminal(startTurnkeep).sees('is ready at')
  const person = terminal(tryIt)
  expect(await person.exited, person.output()).toBe(0)
  expect(person.output()).toMatch(/briefing .*30 8 \* \* MON-FRI \(America\/New_York\) +active/)
  expect(person.output()).toMatch(/Good morning.*15 April.*NOTHING_TO_REPORT.*\(by hand\) +completed/s)

  const team = join(cwd, 'notices/team')
  const notice = await until(
    'it is posted',
    () => existsSync(team) && readdirSync(team).find((name) => name.endsWith('.md')),
  )
  expect(readFileSync(join(team, notice), 'utf8')).toMatch(/Good morning.*15 April/s)
  expect(readdirSync(join(cwd, 'notices'))).toEqual(['team'])
})
