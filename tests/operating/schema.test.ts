import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Config } from '@turnkeep/contracts'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { run } from '../cli/run.ts'
import { scratchFolder } from '../rig/databases.ts'

const root = join(import.meta.dirname, '../..')
const shipped = readFileSync(join(root, 'dist/turnkeep.schema.json'), 'utf8')
const validate = new Ajv({ strict: false, validateFormats: false }).compile(JSON.parse(shipped))
const mistakesIn = (config: unknown) => (validate(config) ? [] : validate.errors)
const base = { providers: { demo: { type: 'demo' } }, agents: { a: { model: 'demo/scripted' } } }
const withAgent = (settings: object) => ({ ...base, agents: { a: { ...base.agents.a, ...settings } } })

test('the command prints the package’s schema, and init names a copy that its config fits', async () => {
  const cwd = scratchFolder()
  expect((await run(['schema'], { cwd })).stdout).toBe(shipped)
  await run(['init', '--config', 'etc/mine.yaml'], { cwd })
  const text = readFileSync(join(cwd, 'etc/mine.yaml'), 'utf8')
  const [, named] = /^# yaml-language-server: \$schema=(.+)$/m.exec(text)
  expect(readFileSync(join(cwd, 'etc', named), 'utf8')).toBe(shipped)
  expect(mistakesIn(parse(text))).toEqual([])
})

test('every example, and every block of config in the docs, fits', () => {
  const read = (folder: string, ending: string) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith(ending) && !name.includes('node_modules'))
      .map((name) => readFileSync(join(root, folder, name), 'utf8'))
  const examples = read('examples', 'turnkeep.yaml').map((text) => parse(text, { merge: true }))
  const sections = Object.keys(JSON.parse(shipped).properties)
  const blocks = read('docs', '.md')
    .flatMap((text) => [...text.matchAll(/^```yaml\n(.*?)^```/gms)])
    .map(([, block]) => parse(block, { merge: true }))
    .filter((block) => Object.keys(block).every((key) => sections.includes(key) || key.startsWith('x-')))
    .map(({ agents = base.agents, ...rest }) => ({
      ...rest,
      agents: Object.fromEntries(
        Object.entries<object>(agents).map(([name, agent]) => [name, { ...base.agents.a, ...agent }]),
      ),
    }))
  expect(examples.length).toBeGreaterThan(3)
  expect(blocks.length).toBeGreaterThan(10)
  for (const config of [...examples, ...blocks])
    expect(mistakesIn(config), JSON.stringify(config)).toEqual([])
})

test('short forms fit, and mistakes do not', () => {
  const short = withAgent({ maxSteps: '12', tools: { allow: 'memory_*', ask: ['a', { tool: 'b' }] } })
  expect(Config.safeParse(short).success).toBe(true)
  expect(mistakesIn(short)).toEqual([])
  expect(mistakesIn(withAgent({ maxSteps: '${STEPS}', queueMode: '${MODE}', temperature: null }))).toEqual([])
  for (const wrong of [{ maxStep: 1 }, { maxSteps: 'many' }, { queueMode: 'later' }, { tools: { alow: [] } }])
    expect(validate(withAgent(wrong)), JSON.stringify(wrong)).toBe(false)
  expect(validate({ ...base, agent: {} })).toBe(false)
})
