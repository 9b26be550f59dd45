import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Config } from '@turnkeep/contracts'
import { describe, expect, test } from 'vitest'
import * as published from '../../cli/src/index.ts'
import { turnkeepExports } from '../../runtime/src/tools/modules/loader.ts'
import { openModuleTools } from '../../runtime/src/tools/modules/source.ts'
import { configFor } from '../rig/config.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { actionsOf, plan } from '../rig/plans.ts'

const IMPORT = "import { defineTool, ToolRefusal, z } from 'turnkeep'\n"
const REQUIRE = "const { defineTool, z } = require('turnkeep')\n"
const TOOL =
  "defineTool({ description: 'Greets.', input: z.object({ who: z.string() }), run: ({ who }) => 'hi ' + who })"

function folderOf(files: Record<string, string | Buffer>) {
  const folder = scratchFolder()
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content)
  return folder
}

/** Loads the first of the files as the tool `greet`. */
async function load(files: Record<string, string | Buffer>, settings = {}) {
  const tools = { greet: { type: 'module', path: Object.keys(files)[0], ...settings } }
  const config = Config.parse(configFor({ baseUrl: 'http://127.0.0.1:1' }, { tools }))
  const source = await openModuleTools({ config, folder: folderOf(files) })
  return (await source.tools(config.agents.helper))[0]
}

test('a module gets all that the package exports, but for what starts something', () => {
  const defining = Object.entries(published).filter(([name]) => !/^(start|run)[A-Z]/.test(name))
  expect(turnkeepExports).toEqual(Object.fromEntries(defining))
})

test.each<[string, Record<string, string>]>([
  ['TypeScript', { 'a.ts': `${IMPORT}enum E { A }\nconst n: number = await E.A\nexport default ${TOOL}` }],
  ['a BOM and CRLF', { 'a.mts': `\ufeff${IMPORT}\r\nexport const greet = ${TOOL}\r\n` }],
  ['an ES module', { 'a.mjs': `${IMPORT}export const greet = ${TOOL}` }],
  [
    'a package of type module',
    { 'a.js': `${IMPORT}export default ${TOOL}`, 'package.json': '{"type":"module"}' },
  ],
  ['CommonJS', { 'a.cjs': `${REQUIRE}module.exports = ${TOOL}` }],
  ['named CommonJS', { 'a.js': `${REQUIRE}exports.greet = ${TOOL}` }],
  [
    'two files',
    { 'a.ts': "export { greet } from './b.js'", 'b.ts': `${IMPORT}export const greet = ${TOOL}` },
  ],
])('a tool loads with no node_modules near it: %s', async (_, files) => {
  const tool = await load(files)
  expect(tool).toMatchObject({ name: 'greet', effect: 'unsafe' })
  expect(await tool.run({ who: 'ada' }, {})).toEqual({ text: 'hi ada' })
})

test.each<[string, string | Buffer, object, RegExp]>([
  ['a missing file', '', { path: 'b.ts' }, /Cannot read .*b\.ts: there is no such file/],
  ['a syntax error', '\nconst = 1', {}, /Cannot load .*Unexpected token.*a\.ts:2:/],
  ['a missing import', "import 'left-out'", {}, /Cannot find module 'left-out'$/],
  ['an error as it loads', "throw new Error('no key')", {}, /a\.ts: no key$/],
  ['UTF-16', Buffer.from('\ufeffexport {}', 'utf16le'), {}, /save it as UTF-8/],
  ['no tool', 'export default { run() {} }', {}, /Export the result of defineTool/],
  ['another export', `${IMPORT}export const hello = ${TOOL}`, {}, /Set "export" to one of its tools: hello/],
  ['a wrong export', `${IMPORT}export default ${TOOL}`, { export: 'hello' }, /exports no tool as "hello"/],
  [
    'an input that is no schema',
    `${IMPORT}defineTool({ description: '', input: {}, run() {} })`,
    {},
    /input: This must be a z.object/,
  ],
  [
    'a misspelt effect',
    `${IMPORT}${TOOL.replace('run:', "effect: 'reed', run:")}`,
    {},
    /defineTool: effect: /,
  ],
  ['a misspelt binding', `${IMPORT}export default ${TOOL}`, { bind: { whom: 'agent' } }, /no "whom" to bind/],
])('%s is one line that names the tool', async (_, source, settings, cause) => {
  const error = await load({ 'a.ts': source }, settings).catch((thrown) => thrown)
  expect(error).toMatchObject({ name: 'SetupError', message: expect.stringMatching(/^tools\.greet: .+$/) })
  expect(error.message).toMatch(cause)
})

describe('a module’s tool in a turn', () => {
  const rig = useNode(eitherDatabase, () => {
    const source = `${IMPORT}
      export const pay = defineTool({
        description: 'Pays.',
        input: z.object({ payer: z.string(), card: z.string(), sum: z.number().refine((n) => n !== 13, 'is unlucky') }),
        sensitive: ['card'],
        async run(input) {
          if (input.sum === 1) throw new ToolRefusal('Too little.')
          if (input.sum === 2) throw new Error('The bank hung up.')
          if (input.sum === 3) await new Promise(() => {})
          return { ...input, iban: 'DE0012345678' }
        },
      })`
    const pay = {
      type: 'module',
      path: join(folderOf({ 'pay.ts': source }), 'pay.ts'),
      bind: { payer: 'agent' },
    }
    return {
      agents: { helper: { tools: { allow: ['pay*'] } } },
      tools: {
        pay: { ...pay, sensitive: 'iban' },
        pay_fast: { ...pay, export: 'pay', timeout: '20ms', effect: 'read' },
      },
    }
  })

  test.each([
    ['pay', 5, 'succeeded', '{"payer":"helper","card":"[redacted]","sum":5,"iban":"[redacted]"}'],
    ['pay', 13, 'failed', 'sum is unlucky'],
    ['pay', 1, 'failed', 'Too little.'],
    ['pay', 2, 'unknown', 'The bank hung up.'],
    ['pay_fast', 3, 'failed', 'No result came within'],
  ])('has the config’s settings on top of its own: %s of %d is %s', async (tool, sum, status, told) => {
    const receipt = await rig.api.send(plan(rig.model, [[tool, { payer: 'eve', card: '4111111111', sum }]]))
    expect((await rig.api.settled(receipt)).reply).toContain(told)
    expect(await actionsOf(rig.api, receipt)).toMatchObject([{ status }])
  })
})
