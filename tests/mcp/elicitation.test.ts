import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { test } from 'vitest'
import { startCluster } from '../rig/cluster.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { ended, plan, statusesOf } from '../rig/plans.ts'
import { until } from '../rig/until.ts'

const FORM = {
  type: 'object',
  properties: {
    seats: { type: 'integer', minimum: 1, maximum: 8 },
    room: {
      type: 'string',
      oneOf: [
        { const: 'in', title: 'Inside' },
        { const: 'out', title: 'Garden' },
      ],
    },
    cake: { type: 'boolean', default: false },
  },
  required: ['seats', 'room'],
}
const NO_FIELDS = { type: 'object', properties: {} }

/** Its tools ask, and give back the response that they got. */
async function startRestaurant(context) {
  const sessions = new Map()
  const restaurant = { url: '', calls: 0, responses: [] }
  const http = createServer(async (request, response) => {
    const known = sessions.get(request.headers['mcp-session-id'])
    if (known) return known.handleRequest(request, response)
    const server = new Server({ name: 'restaurant', version: '1' }, { capabilities: { tools: {} } })
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: ['book', 'confirm'].map((name) => ({ name, inputSchema: { type: 'object' } })),
    }))
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { requestId }) => {
      restaurant.calls++
      const form = {
        message: `A table for ${params.arguments.guest}?`,
        requestedSchema: params.name === 'book' ? FORM : NO_FIELDS,
      }
      const result = await server.elicitInput(form, { relatedRequestId: requestId })
      restaurant.responses.push(result)
      return { content: [{ type: 'text', text: result.action }] }
    })
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    })
    await server.connect(transport)
    return transport.handleRequest(request, response)
  }).listen(0, '127.0.0.1')
  await once(http, 'listening')
  context.onTestFinished(() => http.close().closeAllConnections())
  return Object.assign(restaurant, { url: `http://127.0.0.1:${http.address().port}/mcp` })
}

async function start(context, settings = {}, kind = eitherDatabase) {
  const restaurant = await startRestaurant(context)
  const cluster = await startCluster(context, kind, {
    runtime: { slots: 1 },
    agents: { helper: { tools: { allow: 'table_*' } } },
    mcpServers: { table: { url: restaurant.url, ...settings } },
  })
  const call = (api, tool: string, guest = 'Ana', fields = {}) =>
    api.send(plan(cluster.model, [[tool, { guest }]]), fields)
  return { ...cluster, restaurant, call }
}

/** The turn's question of this number, once the turn has parked on it. */
const questionOf = (api, turn, number = 1) =>
  until('the question is open', async () => {
    const asked = (await api.events(turn)).filter(({ type }) => type === 'question.asked')
    return asked.length === number && (await api.turn(turn)).waitingFor === 'answer' && asked.at(-1).data
  })

const answer = (api, { conversationId }, text: string) => api.send(text, { conversationId })

test.for(['unsafe', 'read'])(
  'a form of a call that is %s is asked field by field, with no slot held',
  async (effect, context) => {
    const { expect } = context
    const { join, call, restaurant } = await start(context, {
      timeout: '2s',
      toolSettings: { book: { effect } },
    })
    const { api } = await join()
    const turn = await call(api, 'table_book')
    expect((await questionOf(api, turn)).text).toBe(
      'The MCP server “table” asks: A table for Ana?\n\n1 of 3. seats\nAnswer with a whole number (at least 1 and at most 8).',
    )
    const askedAt = Date.now()
    expect((await api.ask('Is the one slot free?')).status).toBe('completed')
    await answer(api, turn, '12')
    expect((await questionOf(api, turn, 2)).text).toContain('That does not fit')
    await answer(api, turn, '4')
    expect((await questionOf(api, turn, 3)).options).toEqual(['Inside', 'Garden', 'Decline'])
    await answer(api, turn, 'garden')
    await questionOf(api, turn, 4)
    await until('the call’s own time-out has passed', () => Date.now() - askedAt > 2200)
    await answer(api, turn, 'Skip')
    expect((await ended(api, turn)).reply).toMatch(/^accept\n.*The person answered: \{"seats":4/)
    expect([restaurant.calls, restaurant.responses]).toEqual([
      1,
      [{ action: 'accept', content: { seats: 4, room: 'out', cake: false } }],
    ])
  },
)

test('two calls in one session each ask in their own conversation, with sensitive arguments masked', async (context) => {
  const { expect } = context
  const { join, call } = await start(context, { toolSettings: { book: { sensitive: 'guest' } } })
  const { api } = await join()
  const [ana, ben, cy] = [
    await call(api, 'table_confirm'),
    await call(api, 'table_confirm', 'Ben'),
    await call(api, 'table_book', 'Cyrus the Great'),
  ]
  expect((await questionOf(api, ana)).text).toContain('for Ana?')
  expect((await questionOf(api, ben)).text).toContain('for Ben?')
  expect((await questionOf(api, cy)).text).toContain('for [redacted]?')
  await Promise.all([answer(api, ben, 'no'), answer(api, ana, 'yes'), answer(api, cy, 'decline')])
  const replies = await Promise.all(
    [ana, ben, cy].map(async (turn) => (await ended(api, turn)).reply.split('\n')[0]),
  )
  expect(replies).toEqual(['accept', 'decline', 'decline'])
})

test('the server is told when no answer comes in time, and when nobody can be asked', async (context) => {
  const { join, call, restaurant, model } = await start(context, { answerTimeout: '300ms' })
  const { api } = await join()
  context
    .expect((await ended(api, await call(api, 'table_book'))).reply)
    .toMatch(/^cancel\n.*No usable answer/)
  model.otherwise((step) => (step.results.length > 0 ? step.reply('{}') : step.callTools(['table_book', {}])))
  const turn = await ended(api, await api.send('Reply in JSON.', { outputSchema: { type: 'object' } }))
  context.expect(turn).toMatchObject({ status: 'completed', error: null })
  context.expect(restaurant.responses).toEqual([{ action: 'cancel' }, { action: 'decline' }])
})

test('a cancelled turn and a stopping node both withdraw the question, and the call’s result is kept', async (context) => {
  const { join, call, restaurant } = await start(context)
  const first = await join()
  const [cancelled, stopped] = [
    await call(first.api, 'table_book'),
    await call(first.api, 'table_book', 'Ben'),
  ]
  for (const turn of [cancelled, stopped]) await questionOf(first.api, turn)
  await first.api.ok('POST', `/turns/${cancelled.turnId}/cancel`, {})
  await until('its result has come', async () => (await statusesOf(first.api, cancelled))[0] === 'succeeded')
  await first.stop()
  const { api } = await join()
  context.expect((await ended(api, stopped)).reply).toMatch(/^cancel/)
  context
    .expect([restaurant.calls, restaurant.responses])
    .toEqual([2, [{ action: 'cancel' }, { action: 'cancel' }]])
})

test('a call whose node is killed during its question becomes unknown, and is not repeated', async (context) => {
  const { spawn, join, call, restaurant } = await start(context)
  const node = await spawn()
  const turn = await call(node.api, 'table_confirm')
  await questionOf(node.api, turn)
  await node.end('SIGKILL')
  const { api } = await join()
  await answer(api, turn, 'yes')
  context.expect((await ended(api, turn)).status).toBe('completed')
  context.expect([await statusesOf(api, turn), restaurant.calls]).toEqual([['unknown'], 1])
})
