/** The inputs of `inputs.ts`. Each case checks what came of its input, so that none is quick for the wrong reason. */
import { equal, match } from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import {
  COSTLY_ARGUMENTS,
  COSTLY_TOOL_INPUT,
  customers,
  HYPHENATED_NAME,
  listOf,
  SLOW_PATTERN,
} from '../tests/inputs/costly.ts'
import { startRawMcpServer } from '../tests/mcp/raw-server.ts'
import { apiAt } from '../tests/rig/api.ts'
import { configFor } from '../tests/rig/config.ts'
import { startModelServer } from '../tests/rig/model-server.ts'
import { plan } from '../tests/rig/plans.ts'
import { openSocket } from '../tests/rig/socket.ts'
import { startToolServer } from '../tests/rig/tool-server.ts'
import { until } from '../tests/rig/until.ts'
import { createWebhook } from '../tests/rig/webhooks.ts'

const MB = 1_000_000

/** It refuses every post, so that a reply is split and then costs nothing more. */
const SURFACE = `import { SurfaceRefusal } from 'turnkeep'
export default () => ({ dialect: 'discord', find: async () => {}, send: async (post) => { throw new SurfaceRefusal(post.parts + ' parts') } })`

export interface InputCase {
  name: string
  isPastLimit?: boolean
  run(): Promise<unknown>
}

/** Starts the servers that the node talks to, and writes its config into `folder`. */
export async function startPeers(folder: string) {
  const [model, tools, mcp] = [await startModelServer(), await startToolServer(), await startRawMcpServer()]
  const site = createServer((_, response) => {
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end('<p>A <a href="/b">link</a></p>'.repeat(130_000))
  }).listen(0, '127.0.0.1')
  await once(site, 'listening')
  const deny = [{ tool: 'save', when: { input: { order: { glob: '*drop table*' } } } }]
  const config = configFor(model, {
    agents: { helper: { contextWindow: 200_000, tools: { allow: '*', deny } } },
    tools: {
      check: tools.tool('check', { input: COSTLY_TOOL_INPUT }),
      save: tools.tool('save', { sensitive: ['card'] }),
    },
    mcpServers: { raw: { url: mcp.url } },
    surfaces: { chat: { type: 'module', path: 'chat.mjs' } },
    builtin: { webFetch: { allowPrivate: '127.0.0.1', timeout: '5s' }, files: { searchTimeout: '2s' } },
  })
  writeFileSync(join(folder, 'turnkeep.yaml'), JSON.stringify(config))
  writeFileSync(join(folder, 'chat.mjs'), SURFACE)
  const close = () => Promise.all([model.close(), tools.close(), mcp.close(), once(site.close(), 'close')])
  return { model, tools, mcp, siteUrl: `http://127.0.0.1:${(site.address() as AddressInfo).port}/`, close }
}

const keyed = (count: number, value: unknown = 0, from = 0) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`_${(from + index).toString(36)}`, value]))

/** Objects of 9,900 keys, none of which comes twice. */
const wide = (objects: number) => Array.from({ length: objects }, (_, index) => keyed(9900, 0, index * 9900))

export async function casesFor(
  url: string,
  { model, tools, mcp, siteUrl }: Awaited<ReturnType<typeof startPeers>>,
) {
  const api = apiAt(url)
  const [user, executor] = [await api.as('user', { user: 'ann' }), await api.as('executor', { name: 'box' })]
  const hook = await createWebhook(api, { maxBytes: 4_194_304, deliver: 'chat' })

  /** Has the model make one call, and checks its result. */
  async function call(tool: string, input: object | string, expected: RegExp): Promise<void> {
    const receipt = await api.send(plan(model, [[tool, input]]))
    const { error } = await api.settled(receipt)
    const result = (await api.events(receipt)).find(({ type }) => type === 'tool.result')
    match(result?.data.text ?? JSON.stringify(error), expected)
  }
  async function answers(status: number, path: string, body: unknown, caller = api): Promise<void> {
    const response = await fetch(url + path, {
      method: 'POST',
      headers: caller.headers,
      body: typeof body === 'string' ? body : JSON.stringify(body),
    })
    equal(response.status, status, (await response.text()).slice(0, 300))
  }
  async function message(fields: object, reply = 'Done.') {
    model.otherwise((asked) => asked.reply(reply))
    const turn = await api.ask('Go', fields)
    model.otherwise()
    return turn
  }
  async function delivered(reply: string): Promise<void> {
    model.otherwise((asked) => asked.reply(reply))
    const { turnId } = (await hook.post({})).body
    const isRefused = async () =>
      (await api.ok('GET', '/deliveries?limit=1')).items.find((each) => each.turnId === turnId && each.error)
    match((await until('the reply is split', isRefused)).error, /\d parts/)
    model.otherwise()
  }
  async function fromMcp(result: string, expected: RegExp): Promise<void> {
    mcp.result = result
    await call('raw_answer', {}, expected)
  }
  const document = (status: number, text: string) =>
    answers(status, '/api/v1/knowledge/documents', { collection: 'docs', name: randomUUID(), text })
  const completion = (status: number, messages: unknown[]) =>
    answers(status, '/v1/chat/completions', { model: 'helper', messages })
  const offer = (status: number, offered: object[]) =>
    answers(status, '/api/v1/executors/offer', { instance: randomUUID(), tools: offered }, executor)
  const image = Buffer.alloc(16 * MB, 0xfe).toString('base64')
  const slowSchema = { type: 'string', pattern: SLOW_PATTERN }
  const emptyObjects = listOf('{}', 14 * MB)
  tools.script('customers', (request) => request.answer(customers()))

  // The first use of each part loads its code, which no input decides.
  await call('save', { order: 'one' }, /done/)
  await fromMcp('{}', /nothing/)
  await delivered('Hello.')

  const within: Record<string, InputCase['run']> = {
    'A plain turn with a tool call': () => call('save', { order: 'one' }, /done/),
    'Message: 1 MB of text and an 8 MB attachment': async () => {
      const attachments = [
        { name: 'a.txt', mediaType: 'text/plain', data: Buffer.alloc(8 * MB, 'a\n').toString('base64') },
      ]
      equal((await message({ text: '\n"'.repeat(MB / 2), attachments })).status, 'completed')
    },
    'Message: a context of 20,000 keys': () => message({ context: wide(2) }),
    'Message: 10,000 unknown keys': () => answers(400, '/api/v1/messages', keyed(10_000)),
    'Message: an outputSchema with a slow pattern': async () =>
      equal(
        (await message({ outputSchema: slowSchema }, JSON.stringify(HYPHENATED_NAME))).error.code,
        'output_invalid',
      ),
    'Completion: 30,000 broken images in the history': () => {
      const content = Array(30_000).fill({ type: 'image_url', image_url: 'data:image/png;base64,?' })
      return completion(200, [
        { role: 'user', content },
        { role: 'user', content: 'a' },
      ])
    },
    'Completion: 30,000 messages': () => completion(200, Array(30_000).fill({ role: 'user', content: 'a' })),
    'Completion: 99,000 wrong messages': () => completion(400, Array(99_000).fill({})),
    'Webhook: 4 MB of characters to escape': async () =>
      equal((await hook.post(`"${'<'.repeat(4 * MB)}"`)).status, 413),
    'Webhook: 99,000 keys': async () => equal((await hook.post(wide(10))).status, 202),
    'Arguments: a slow pattern': () => call('check', COSTLY_ARGUMENTS.pattern, /could not be checked/),
    'Arguments: uniqueItems on 10,000 objects': () => call('check', COSTLY_ARGUMENTS.uniqueItems, /^Error/),
    'Arguments: format url on 4 KB': () => call('check', COSTLY_ARGUMENTS.url, /^Error/),
    'Arguments: 20,000 keys': () => call('save', { order: 'one', card: '4111', rows: wide(2) }, /done/),
    'Arguments: 1 MB under a policy’s glob': () =>
      call('save', { order: 'drop tabl '.repeat(99_000) }, /done/),
    'Result: 14 MB with 100,000 sensitive values': () =>
      call('save', { order: 'customers' }, /"card":"\[redacted\]"/),
    'MCP: 14 MB of structured content': () => fromMcp(`{"structuredContent":${customers()}}`, /^{"rows"/),
    'MCP: a 16 MB image, repeated as structured content': () =>
      fromMcp(
        JSON.stringify({ content: [{ type: 'image', data: image }], structuredContent: { image } }),
        /image-1/,
      ),
    'MCP: 99,000 blocks of an unknown kind': () =>
      fromMcp(`{"content":${listOf('{}', 297_000)}}`, /unknown kind/),
    'Executor: 200 tools of 150 fields': () => {
      const input = { type: 'object', properties: keyed(150, { type: 'string', pattern: 'a' }) }
      return offer(
        200,
        Array.from({ length: 200 }, (_, index) => ({ name: `t${index}`, input })),
      )
    },
    'Page: 4 MB of HTML': () => call('web_fetch', { url: siteUrl }, /link|not read within/),
    'File: writing 1 MB, a slow search and a wide edit': async () => {
      await call('file_write', { path: 'a.txt', content: `${'a'.repeat(0.99 * MB)}-` }, /Wrote/)
      await call('file_search', { pattern: SLOW_PATTERN }, /stopped/)
      await call(
        'file_edit',
        { path: 'a.txt', old_text: 'a', new_text: 'b', replace_all: true },
        /places|times/,
      )
    },
    'Document: 2 million characters of Chinese': () =>
      document(201, '退款政策说明文件内容。'.repeat(180_000)),
    'Document: 500,000 headings': () => document(413, '# a\n'.repeat(500_000)),
    'Reply: 200 KB of Markdown for Discord': () => delivered('**a** `b` '.repeat(19_900)),
    'Reply: 3.9 MB of Markdown for Discord': () => delivered('> a line\n\n'.repeat(0.39 * MB)),
  }
  const past: Record<string, InputCase['run']> = {
    'Past a limit: six 14 MB bodies of [{},{},…] at once': () =>
      Promise.all(Array.from({ length: 6 }, () => answers(400, '/api/v1/messages', emptyObjects, user))),
    'Past a limit: such a WebSocket frame': async () => {
      const socket = await openSocket(user)
      socket.ws.send(emptyObjects)
      match((await until('it is answered', () => socket.frames[0])).error.message, /more than 100000 values/)
      socket.ws.close()
    },
    'Past a limit: 1 MB of such arguments': () =>
      call('save', `{"a":${listOf('{}', 0.99 * MB)}}`, /more than \d+ values/),
    'Past a limit: such an MCP result, of 14 MB': () =>
      fromMcp(`{"structuredContent":{"a":${emptyObjects}}}`, /more than \d+ values/),
    'Past a limit: an executor’s 14 MB schema': () =>
      offer(413, [{ name: 'a', input: { type: 'object', title: 'a'.repeat(14 * MB) } }]),
  }
  return [
    ...Object.entries(within).map(([name, run]): InputCase => ({ name, run })),
    ...Object.entries(past).map(([name, run]): InputCase => ({ name, run, isPastLimit: true })),
  ]
}
