import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { newEmbedded } from '../rig/databases.ts'
import { blocksOf, copyExample } from '../rig/examples.ts'
import { startModelServer } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'

const [startTurnkeep, write] = blocksOf('folder-surface')

test('the folder surface runs as its README says', async () => {
  const model = await startModelServer()
  onTestFinished(model.close)
  const { cwd, terminal } = copyExample('folder-surface', {
    MODEL_URL: model.baseUrl,
    TURNKEEP_PORT: '0',
    TURNKEEP_DATA_DIR: (await newEmbedded()).dataDir,
  })
  await terminal(startTurnkeep).sees('is ready at')
  expect(await terminal(write).exited).toBe(0)

  async function replyTo(user: string) {
    const folder = join(cwd, 'outbox', user)
    const find = () => existsSync(folder) && readdirSync(folder).find((name) => name.endsWith('.md'))
    return readFileSync(join(folder, await until(`${user} has a reply`, find)), 'utf8')
  }
  expect(await replyTo('ada')).toBe('re: Hello\n')
  expect(await replyTo('stranger')).toContain('turnkeep pairings confirm')
})
