import { readFileSync } from 'node:fs'
import { validate } from '@readme/openapi-parser'
import {
  closeCodes,
  isOperationName,
  type OperationName,
  operationNames,
  operations,
  pathKeys,
  problemStatus,
  Role,
} from '@turnkeep/contracts'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { type Api, apiAt } from '../rig/api.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { openSocket, refusedUpgrade } from '../rig/socket.ts'
import { startTestChat } from '../rig/test-chat.ts'
import { startTestSurface } from '../rig/test-surface.ts'
import { startToolServer } from '../rig/tool-server.ts'
import { type Fixture, fixtures, socketFixtures } from './operation-fixtures.ts'

/** Both ways of calling give `done` and the result, or the problem's code. */
async function overHttp(api: Api, name: string, input: object) {
  const operation = operations[name as OperationName]
  const fields: Record<string, string> = { ...input }
  const path = operation.path.replace(/\{(\w+)\}/g, (_, key) => fields[key])
  for (const key of pathKeys(operation)) delete fields[key]
  const { status, body } = await (operation.method === 'GET'
    ? api.request('GET', `${path}?${new URLSearchParams(fields)}`)
    : api.request(operation.method, path, fields))
  const isDone = status < 300
  expect(status).toBe(isDone ? (operation.status ?? 200) : problemStatus[body.code])
  return isDone ? { outcome: 'done', result: body } : { outcome: body.code }
}

async function overSocket(api: Api, name: string, input: object) {
  if (api.token === null) return { outcome: (await refusedUpgrade(api)).body.code }
  const socket = await openSocket(api)
  const { result, error } = await socket.call(name, input)
  socket.ws.close()
  return error ? { outcome: error.data.code } : { outcome: 'done', result }
}

const service = await startToolServer((request) => request.answer('', 502))
afterAll(service.close)
const platform = await startTestSurface()
platform.script('nowhere', (request) => request.fail(404))
afterAll(platform.close)
const chat = await startTestChat()
afterAll(chat.close)

describe('every operation', () => {
  const rig = useNode(eitherDatabase, {
    agents: {
      helper: { workspace: 'home', tools: { allow: ['flaky', 'crm'], ask: ['gated'] } },
      idler: { workspace: 'home' },
      other: { workspace: 'away' },
    },
    workflows: { greet: { agent: 'helper', steps: { hello: { prompt: 'Say hello.' } } } },
    tools: {
      gated: service.tool('gated'),
      flaky: service.tool('flaky'),
      crm: { ...service.tool('crm'), auth: { type: 'token' } },
    },
    surfaces: { team: platform.config(), chat: chat.config() },
  })
  const tokens = {} as Record<Role, Api>
  let stranger: Api

  beforeAll(async () => {
    for (const role of ['admin', 'operator', 'viewer', 'executor'] as const)
      tokens[role] = await rig.api.as(role)
    tokens.app = await rig.api.as('app', { name: 'shop' })
    tokens.user = await tokens.app.as('user', { user: 'ada' })
    stranger = await rig.api.as('admin', { name: 'shop', workspace: 'away' })
  })

  async function walk(name: string, fixture: Fixture, call: typeof overSocket) {
    const inputFor = (role: Role) =>
      fixture.input({ role, own: tokens[role], admin: tokens.admin, app: tokens.app, model: rig.model, chat })
    const input = await inputFor('admin')
    expect((await call(apiAt(rig.api.url, null), name, input)).outcome).toBe('unauthorized')

    if (fixture.stranger === 'serverOnly') {
      expect((await call(stranger, name, input)).outcome).toBe('forbidden')
      expect((await call(rig.api, name, input)).outcome).toBe('done')
    } else if (fixture.stranger === 'noAdmin') {
      expect((await call(stranger, name, input)).outcome).toBe('forbidden')
    } else if (fixture.stranger !== 'selfOnly') {
      const aimed = await call(stranger, name, { ...input, ...fixture.stranger })
      expect(['not_found', 'unknown_agent'], 'from another workspace').toContain(aimed.outcome)
    }
    if (typeof fixture.stranger === 'object' || fixture.stranger === 'selfOnly') {
      const unaimed = await call(stranger, name, input)
      expect(unaimed.outcome).toBe('done')
      expect(JSON.stringify(unaimed.result)).not.toMatch(/"home"|"helper"/)
    }

    for (const role of Role.options) {
      const isAllowed = fixture.allowed.includes(role)
      const { outcome, result } = await call(tokens[role], name, await inputFor(role))
      expect(outcome, `as ${role}`).toBe(isAllowed ? 'done' : 'forbidden')
      // Parsing drops what the schema does not name, so this also finds a column that leaks.
      if (isAllowed && isOperationName(name)) expect(operations[name].output.parse(result)).toEqual(result)
    }
  }

  test.each(operationNames)('%s refuses no token, a weaker role and another workspace', async (name) => {
    const fixture = fixtures[name]
    if (!fixture) throw new Error(`Add "${name}" to tests/api/operation-fixtures.ts`)
    await walk(name, fixture, overHttp)
    await walk(name, fixture, overSocket)
  })

  test.each(Object.entries(socketFixtures))('%s does too', (name, fixture) => walk(name, fixture, overSocket))

  test('stands beside each public route that is no operation', async () => {
    const routes = readFileSync('tests/project/public-names.txt', 'utf8').match(/(?<=^route ).*/gm) ?? []
    async function isServed(route: string) {
      const [method, path] = route.split(' ')
      const answer = await fetch(rig.api.url + path.replace(/\{\w+\}/g, 'x'), { method, redirect: 'manual' })
      return answer.status !== 405 && !/There is nothing at|Turnkeep serves POST/.test(await answer.text())
    }
    const asked = [...routes, 'GET /api/v1/absent', 'POST /v1/absent']
    const served = await Promise.all(asked.map(isServed))
    expect(asked.filter((_, index) => served[index])).toEqual(routes)
  })

  test('is in an OpenAPI document that a validator accepts', async () => {
    const document = await apiAt(rig.api.url, null).ok('GET', '/openapi.json')
    const ids = Object.values<object>(document.paths).flatMap((path) =>
      Object.values(path).map((method) => method.operationId),
    )
    expect(ids.toSorted()).toEqual(operationNames.toSorted())
    expect(await validate(document)).toEqual({ valid: true, warnings: [], specification: 'OpenAPI' })
  })
})

describe('docs/reference/api.md', () => {
  const lines = readFileSync(new URL('../../docs/reference/api.md', import.meta.url), 'utf8')
    .replace(/ +/g, ' ')
    .split('\n')

  test('explains every error code and close code', () => {
    const starts = [
      ...Object.entries(problemStatus).map(([code, status]) => `| \`${code}\` | ${status} |`),
      ...Object.values(closeCodes).map((code) => `| ${code} |`),
    ]
    expect(starts.filter((start) => !lines.some((line) => line.startsWith(start)))).toEqual([])
  })
})
