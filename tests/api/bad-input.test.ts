import { once } from 'node:events'
import { request } from 'node:http'
import { connect } from 'node:net'
import { json, text as readText } from 'node:stream/consumers'
import { operationNames, operations } from '@turnkeep/contracts'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { SERVER_TOKEN } from '../rig/api.ts'
import { configFor } from '../rig/config.ts'
import { newDatabase, onBothDatabases } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { spawnNode } from '../rig/processes.ts'
import { openSocket, refusedUpgrade } from '../rig/socket.ts'
import { until } from '../rig/until.ts'

const stored = (text: string) => text.replace(/[\0\p{Surrogate}]/gu, '\ufffd')
const nested = (depth: number) =>
  `{"thread":"t","text":"hi","context":${'['.repeat(depth)}${']'.repeat(depth)}}`

onBothDatabases('odd text', (kind) => {
  const rig = useNode(kind, { agents: { helper: { contextWindow: 400_000 } } })

  test('is stored and answered, whoever writes it', async () => {
    const odd = [
      '\0',
      '\ud800',
      '\udfff',
      '\\u0000',
      '\\',
      '"',
      "'",
      '\u2028',
      '\r\n',
      '\ufeff',
      '😀',
      '\u202e',
      '$1',
    ]
    const piece = fc.oneof(fc.constantFrom(...odd), fc.string({ unit: 'binary', minLength: 1, maxLength: 3 }))
    const texts = fc.sample(
      fc.array(piece, { minLength: 1 }).map((pieces) => pieces.join('')),
      { seed: 2, numRuns: 6 },
    )
    for (const [i, text] of [odd.join(' '), ...texts].entries()) {
      const receipt = await rig.api.send(text, { context: { [text]: text } })
      await rig.api.settled(receipt)
      expect((await rig.api.events(receipt))[0].data).toMatchObject({
        text: stored(text),
        context: { [stored(text)]: stored(text) },
      })
      rig.model.script(`say ${i}`, (call) => call.reply(`>${text}`))
      expect(await rig.api.ask(`say ${i}`)).toMatchObject({ reply: `>${stored(text)}` })
    }
  })

  test('of 200 KB is an ordinary message', async () => {
    const paste = 'línea de registro\n'.repeat(11_000)
    expect(await rig.api.ask(paste)).toMatchObject({ status: 'completed', reply: `re: ${paste}` })
  })

  test('in any field of any operation is never a failure of the server', async () => {
    const { id, conversationId, principal } = await rig.api.ask('hi', { user: 'ada' })
    const valid = {
      text: 'hi',
      thread: 't',
      name: 'n',
      role: 'user',
      user: 'u',
      issuer: 'i',
      agent: 'helper',
    }
    const values = [
      '',
      '\0',
      '\ud800',
      '%',
      "'",
      '__proto__',
      'x'.repeat(300),
      `${'9'.repeat(13)}_${id}`,
      -1,
      2 ** 31,
      1.5,
      null,
      ['\0'],
      {},
    ]
    const socket = await openSocket(rig.api)
    for (const name of operationNames) {
      const keys = Object.keys(operations[name].input.shape)
      const ids = { turns: name === 'turns.list' ? conversationId : id, people: principal.personId }
      const base = { ...valid, id: ids[name.split('.')[0]] ?? conversationId }
      const params = Object.fromEntries(Object.entries(base).filter(([key]) => keys.includes(key)))
      const calls = keys.flatMap((key) =>
        values.map((value) => socket.call(name, { ...params, [key]: value })),
      )
      for (const { error } of await Promise.all(calls))
        expect(error?.data.status ?? 200, name).toBeLessThan(500)
    }
  })
})

describe('bad input', () => {
  const rig = useNode(eitherDatabase, { limits: { queuedMessages: 2 } })

  async function post(body: BodyInit) {
    const options = { method: 'POST', headers: rig.api.headers, body, duplex: 'half' }
    const response = await fetch(`${rig.api.url}/api/v1/messages`, options)
    return { type: response.headers.get('content-type'), ...(await response.json()) }
  }
  const message = (fields: object) => JSON.stringify({ thread: 't', text: 'hi', ...fields })

  test.each([
    ['cut JSON', '{"text": "hi', 400, /not valid JSON/],
    ['a form', 'text=hi', 400, /not valid JSON/],
    ['Latin-1', Buffer.from(message({ text: 'é' }), 'latin1'), 400, /not UTF-8/],
    ['no body', '', 400, /^text: This is required/],
    ['an array', '[]', 400, /expected object, received array/],
    ['null', 'null', 400, /expected object, received null/],
    ['a misspelt key', '{"txt":"hi","thread":"t"}', 400, /^txt: Unknown key. Did you mean "text"/],
    ['a misspelt mode', message({ mode: 'stear' }), 400, /Did you mean "steer"/],
    ['no thread', '{"text":"hi"}', 400, /either "thread" or "conversationId"/],
    ['U+0000 in a key of its own', message({ thread: 'a\0' }), 400, /^thread: .*U\+0000/],
    ['an unknown agent', message({ agent: 'helpr' }), 404, /Did you mean "helper"/],
    ['an agent named constructor', message({ agent: 'constructor' }), 404, /no agent named/],
    ['__proto__', '{"text":"hi","thread":"t","__proto__":{"user":"x"}}', 400, /^__proto__: Unknown key/],
    ['65 levels', nested(64), 400, /nests more than 64/],
    ['a million levels', nested(1_000_000), 400, /nests more than 64/],
    ['too many values', message({ context: Array(100_001).fill(0) }), 400, /more than 100000 values/],
    ['a message past the limit', message({ text: 'é'.repeat(524_289) }), 413, /limit is 1048576/],
    ['a body past the limit', 'x'.repeat(20_000_000), 413, /Send it in parts/],
  ])('with %s is refused in a sentence', async (_, body, status, detail) => {
    expect(await post(body)).toMatchObject({
      type: 'application/problem+json',
      status,
      detail: expect.stringMatching(detail),
    })
  })

  test('is not what a BOM, 64 levels or __proto__ in the context are', async () => {
    const proto = '{"thread":"p","text":"hi","context":{"__proto__":{"polluted":1}}}'
    for (const body of [`\ufeff${message({})}`, nested(63), proto]) {
      expect(await rig.api.settled(await post(body))).toMatchObject({ status: 'completed' })
    }
    expect({}).not.toHaveProperty('polluted')
  })

  test.each([
    ['/turns/nope', 404, /no turn with the id "nope"/],
    ['/turns/%00', 404, /no turn/],
    ['/turns/%E0%A4%A', 404, /no turn/],
    ['/turns/a?wait=1.2.3', 400, /^wait: .*expected number, received string/],
    ['/turns/a?wait=-1', 400, /^wait: /],
    ['/conversations?limit=0', 400, /^limit: /],
    ['/conversations?archived=maybe', 400, /^archived: /],
    ['/conversations?cursor=zzz', 400, /^cursor: /],
    ['/conversations?__proto__=x', 400, /^__proto__: Unknown key/],
    ['/conversations/a/events?after=99999999999', 400, /^after: /],
    ['/messages', 405, /Use POST/],
    ['/nowhere', 404, /openapi.json lists the routes/],
  ])('in GET %s is refused in a sentence', async (path, status, detail) => {
    expect((await rig.api.request('GET', path)).body).toMatchObject({
      status,
      detail: expect.stringMatching(detail),
    })
  })

  test('past the queue’s limit is refused, and what was accepted is answered', async () => {
    const held = rig.model.hold('block')
    const { conversationId } = await rig.api.send('block')
    const call = await held.next()
    await rig.api.send('a', { conversationId })
    const last = await rig.api.send('b', { conversationId })
    const { status, body, headers } = await rig.api.request('POST', '/messages', {
      conversationId,
      text: 'c',
    })
    expect([status, body.code, headers.get('retry-after')]).toEqual([429, 'queue_full', '5'])
    call.reply()
    expect(await rig.api.settled(last)).toMatchObject({ reply: 're: a + b' })
  })

  test('that is too large and chunked is refused to fetch', async () => {
    expect(await post(new Blob([Buffer.alloc(20_000_000)]).stream())).toMatchObject({ status: 413 })
  })

  test.each(['length', 'chunks'])(
    'that is too large by its %s is refused to a client that writes all before it reads',
    async (framing) => {
      const size = 30_000_000
      const [header, before, after] =
        framing === 'length'
          ? [`content-length: ${size}`, '', '']
          : ['transfer-encoding: chunked', `${size.toString(16)}\r\n`, '\r\n0\r\n\r\n']
      const socket = connect(Number(new URL(rig.api.url).port), '127.0.0.1').pause()
      const head = [
        'POST /api/v1/messages HTTP/1.1',
        'host: test',
        'connection: close',
        `authorization: Bearer ${SERVER_TOKEN}`,
        header,
      ]
      socket.write(`${head.join('\r\n')}\r\n\r\n${before}${'x'.repeat(size)}${after}`)
      await once(socket, 'drain')
      expect(await readText(socket)).toMatch(/^HTTP\/1.1 413 .*"too_large"/s)
    },
  )

  test('is not what an offer of HTTP/2 is, which Java’s client makes with each request', async () => {
    const headers = {
      ...rig.api.headers,
      connection: 'Upgrade, HTTP2-Settings',
      upgrade: 'h2c',
      'http2-settings': '',
    }
    for (const thread of ['h2c-1', 'h2c-2']) {
      const sent = request(`${rig.api.url}/api/v1/messages`, { method: 'POST', headers }).end(
        message({ thread }),
      )
      const [response] = await once(sent, 'response')
      expect(await json(response)).toMatchObject({ seq: 1 })
    }
  })

  const call = (fields: object) => ({ jsonrpc: '2.0', id: 'a', method: 'me.get', ...fields })

  test.each([
    ['{', null, -32700, /not valid JSON/],
    [Buffer.from([0xff]), null, -32700, /not UTF-8/],
    ['7', null, -32600, /expected object/],
    ['[]', null, -32600, /1 to 100 calls/],
    [JSON.stringify(call({ jsonrpc: '1.0' })), 'a', -32600, /^jsonrpc: /],
    [JSON.stringify(call({ id: {} })), null, -32600, /^id: /],
    [JSON.stringify(call({ method: 'message.send' })), 'a', -32601, /Did you mean "messages.send"/],
    [JSON.stringify(call({ method: '__proto__' })), 'a', -32601, /no method/],
    [JSON.stringify(call({ params: [1] })), 'a', -32602, /expected object/],
    [JSON.stringify(call({ method: 'turns.get', params: { id: 'x' } })), 'a', -32000, /no turn/],
  ])(
    'in the frame %s gets a JSON-RPC error, and the socket stays open',
    async (frame, id, code, sentence) => {
      const socket = await openSocket(rig.api)
      socket.ws.send(frame)
      expect(await until('it is answered', () => socket.frames[0])).toMatchObject({
        jsonrpc: '2.0',
        id,
        error: { code, message: expect.stringMatching(sentence) },
      })
      expect(await socket.call('me.get')).toHaveProperty('result')
    },
  )

  test('in a batch fails its own call alone, and a notification gets no answer', async () => {
    const socket = await openSocket(rig.api)
    const notification = call({ id: undefined })
    socket.ws.send(JSON.stringify([notification]))
    socket.ws.send(JSON.stringify([call({}), notification, 5, call({ id: 0, method: 'nope' })]))
    expect(await until('it is answered', () => socket.frames[0])).toMatchObject([
      { id: 'a', result: { role: 'admin' } },
      { id: null, error: { code: -32600 } },
      { id: 0, error: { code: -32601 } },
    ])
  })

  test('closes a socket whose frame is too large, or is text that is not UTF-8', async () => {
    const [large, garbled] = [await openSocket(rig.api), await openSocket(rig.api)]
    large.ws.send('x'.repeat(20_000_000))
    garbled.ws.send(Buffer.from([0xff]), { binary: false })
    expect([await large.closed, await garbled.closed]).toEqual([1009, 1007])
  })

  test('leaves a real process printing only JSON logs, with ids and without secrets or text', async () => {
    const config = configFor(rig.model, { provider: { apiKey: 'SECRET-key' } })
    const node = await spawnNode(await newDatabase(eitherDatabase), config, {
      env: { TURNKEEP_LOG_LEVEL: 'debug' },
    })
    await until('the welcome is printed', () => node.output.stderr)
    const welcome = node.output.stderr
    const app = await node.api.as('app')
    rig.model.script('SECRET fails', (call) => call.refuse(400, { message: 'SECRET fails for SECRET-key' }))
    const turns = [await app.ask('SECRET text', { context: 'SECRET' }), await app.ask('SECRET fails')]

    await app.request('POST', '/messages', '{"text": "SECRET')
    await refusedUpgrade(app, '?ticket=SECRET')
    expect((await fetch(`${node.url}/api/v1/me`, { method: 'HEAD', headers: app.headers })).status).toBe(200)
    const start = `POST /api/v1/messages HTTP/1.1\r\nauthorization: Bearer ${app.token}\r\n`
    const broken = [
      'SECRET\r\n\r\n',
      `${start}host: a b\r\n\r\n`,
      `${start}host: test\r\ncontent-length: 99\r\n\r\n{"text":"SECRET`,
      `${start}host: test\r\ntransfer-encoding: chunked\r\n\r\nSECRET\r\n`,
      `GET /api/v1/ws HTTP/1.1\r\nhost: test\r\nauthorization: Bearer ${app.token}\r\nupgrade: websocket\r\n\r\n`,
    ]
    for (const bytes of broken)
      await readText(connect(Number(new URL(node.url).port), '127.0.0.1').end(bytes))

    expect(await node.end('SIGTERM')).toBe(0)
    expect(node.output.stderr).toBe(welcome)
    expect(node.logs().filter((line) => line.level >= 50)).toEqual([])
    for (const { id, conversationId } of turns) {
      expect(node.logs()).toContainEqual(expect.objectContaining({ turnId: id, conversationId }))
    }
    for (const secret of ['SECRET', app.token, SERVER_TOKEN])
      expect(node.output.stdout + welcome).not.toContain(secret)
  })
})
