import { Config } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { expect, test } from 'vitest'
import { configFor } from '../../../tests/rig/config.ts'
import { MASK } from './redaction.ts'
import { Toolbox } from './toolbox.ts'

test('a secret that a reload adds is masked in the description of a tool that was offered before', async () => {
  const agents = { helper: { tools: { allow: ['look'] } } }
  const config = Config.parse(configFor({ baseUrl: 'http://127.0.0.1:1' }, { agents }))
  const context = { config, folder: '.', privatePaths: [], variables: {}, log() {}, alert() {} }
  const turn = { agent: config.agents.helper, route: { surface: 'api' }, toolLists: [] }
  const tool = { name: 'look', description: 'Uses open-sesame.', input: {}, effect: 'read' }
  const secrets: string[] = []

  const descriptions = Effect.gen(function* () {
    const toolbox = yield* Toolbox
    const before = yield* toolbox.toolSetFor(turn, [tool])
    secrets.push('open-sesame')
    const after = yield* toolbox.toolSetFor(turn, [tool])
    return [before, after].map(({ offered }) => offered[0]?.description)
  })
  expect(await Effect.runPromise(Effect.provide(descriptions, Toolbox.layer(context, secrets)))).toEqual([
    'Uses open-sesame.',
    `Uses ${MASK}.`,
  ])
})
