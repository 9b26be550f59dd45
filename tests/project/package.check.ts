/** The package as its users get it: installed into a project outside the checkout. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { freshClone, ROOT, run } from './checkout.ts'
import { startServing } from './serving.ts'

const sources = {
  async 'the tarball'() {
    const folder = scratchFolder()
    const [{ filename }] = JSON.parse(await run(ROOT, 'npm', 'pack', '--json', '--pack-destination', folder))
    return join(folder, filename)
  },
  'a git URL': async () => `git+file://${await freshClone()}`,
}

const ASK = `
import { readFileSync } from 'node:fs'
import { createClient } from 'turnkeep/client'
const client = createClient({ url: process.argv[2], token: readFileSync('.turnkeep/token', 'utf8') })
const { turnId } = await client.messages.send({ thread: 'first', text: 'from the client' })
console.log((await client.outcome(turnId)).reply)
`

const EMBED = `
import { startTurnkeep } from 'turnkeep'
import { createClient } from 'turnkeep/client'
const turnkeep = await startTurnkeep({
  port: 0,
  config: { agents: { helper: { model: 'mine/tiny' } } },
  providers: { mine: { async *stream() { yield { type: 'text', text: 'from the code' } } } },
})
const client = createClient(turnkeep)
const { turnId } = await client.messages.send({ thread: 'second', text: 'hello' })
console.log((await client.outcome(turnId)).reply)
await turnkeep.stop()
`

/** Each expected error shows that a type has not decayed to `any`. */
const TYPED = `
import { defineTool, type Provider, runExecutor, startTurnkeep, type ToolContext, z } from 'turnkeep'
import { createClient, type Turn } from 'turnkeep/client'

export const tool = defineTool({
  description: 'Look up an order.',
  input: z.object({ order: z.string() }),
  async run(input, context: ToolContext) {
    // @ts-expect-error
    input.missing
    // @ts-expect-error
    context.missing
    return input.order.toUpperCase()
  },
})

const provider: Provider = {
  async *stream(request, signal) {
    signal.throwIfAborted()
    // @ts-expect-error
    request.missing
    yield { type: 'text', text: request.messages[0]?.text ?? '' }
  },
}

const turnkeep = await startTurnkeep({
  config: {
    providers: { mine: { type: 'code', retries: 1 } },
    agents: { helper: { model: 'mine/tiny', tools: { allow: ['orders'] } } },
  },
  tools: { orders: tool },
  providers: { mine: provider },
  surfaces: { pager: ({ name }) => ({ send: async (post) => ({ id: name + post.key }), find: async () => undefined }) },
})
// @ts-expect-error
await startTurnkeep({ config: { agents: { helper: { modle: 'mine/tiny' } } } })
// @ts-expect-error
await startTurnkeep({ config: 'turnkeep.yaml', providers: { mine: { async *stream() { yield { type: 'txet' } } } } })

await runExecutor({ ...turnkeep, tools: { orders: tool }, onStatus: ({ detail }) => detail.length })

const client = createClient(turnkeep)
const { turnId } = await client.messages.send({ thread: 'first', text: 'hello' })
const turn: Turn = await client.turns.get({ id: turnId })
export const reply: string | null = turn.reply
// @ts-expect-error
turn.missing
// @ts-expect-error
await client.messages.send({ thread: 'first', text: 1 })
`

const LIST_IMPORTS = `
import { register } from 'node:module'
const hooks = \`import { writeSync } from 'node:fs'
export function resolve(name, context, next) { writeSync(1, name + ' '); return next(name, context) }\`
register('data:text/javascript,' + encodeURIComponent(hooks))
await import('turnkeep')
await import('turnkeep/client')
`

describe.each(Object.entries(sources))('installed from %s', (_name, source) => {
  let project: string
  const write = (name: string, text: string) => writeFileSync(join(project, name), text)

  beforeAll(async () => {
    project = scratchFolder()
    write('package.json', '{ "private": true, "type": "module" }')
    await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', await source())
  })

  test('it answers a message from the command and from the client', async () => {
    const server = startServing(project, 'node_modules/.bin/turnkeep', 'serve', '--port', '0')
    const url = await server.url()
    expect(await run(project, 'node_modules/.bin/turnkeep', 'send', 'from the command')).toMatch(
      /scripted demo.*from the command/,
    )
    write('ask.js', ASK)
    expect(await run(project, 'node', 'ask.js', url)).toMatch(/scripted demo.*from the client/)
    server.child.kill('SIGTERM')
    expect(await server.exitCode()).toBe(0)
  })

  test('it starts inside an application, which then ends by itself', async () => {
    write('embed.js', EMBED)
    expect(await run(project, 'node', 'embed.js')).toBe('from the code\n')
  })

  test.each([
    ['nodenext', 'nodenext'],
    ['preserve', 'bundler'],
  ])('its types are right with module %s', async (module, moduleResolution) => {
    write('typed.ts', TYPED)
    const compilerOptions = {
      module,
      moduleResolution,
      target: 'es2023',
      strict: true,
      noEmit: true,
      skipLibCheck: false,
      types: [],
    }
    write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['typed.ts'] }))
    expect(await run(project, join(ROOT, 'node_modules/.bin/tsc'))).toBe('')
  })

  test('its types import zod and no other package', () => {
    const types = join(project, 'node_modules/turnkeep/dist/types')
    const imported = readdirSync(types, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.d.ts'))
      .map((name) => readFileSync(join(types, name), 'utf8').replaceAll(/\/\*.*?\*\//gs, ''))
      .flatMap((code) => [...code.matchAll(/(?:\bfrom |\bimport[ (])['"]([^.'"][^'"/]*)/g)])
    expect(new Set(imported.map((match) => match[1]))).toEqual(new Set(['zod']))
  })

  test('importing it loads none of the server', async () => {
    write('list-imports.js', LIST_IMPORTS)
    const imported = (await run(project, 'node', 'list-imports.js')).trim().split(' ')
    const light =
      /^(\.|node:module$|turnkeep|zod|croner|parse-duration|fastest-levenshtein|eventsource-parser)/
    expect(imported).toContain('zod')
    expect(imported.filter((name) => !light.test(name))).toEqual([])
  })
})
