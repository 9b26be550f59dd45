import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import * as published from '../../cli/src/index.ts'
import { apiAt } from '../rig/api.ts'
import { hasPostgres, newDatabase, newPostgres, onBothDatabases, scratchFolder } from '../rig/databases.ts'
import { freePort } from '../rig/ports.ts'
import { until } from '../rig/until.ts'

const { defineTool, startTurnkeep, z } = published
const APPLICATION = fileURLToPath(new URL('application.mjs', import.meta.url))

test('the package exports these names and no others', () => {
  expect(Object.keys(published).sort()).toEqual([
    'SurfaceRefusal',
    'ToolRefusal',
    'defineTool',
    'parseAddress',
    'runExecutor',
    'startTurnkeep',
    'z',
  ])
})

onBothDatabases('an application', (kind) => {
  test('gives a tool, a provider and a surface, restarts Turnkeep, and keeps its process to itself', async () => {
    const database = await newDatabase(kind)
    const where = JSON.stringify('url' in database ? { databaseUrl: database.url } : database)
    const { code, stdout, stderr } = await new Promise((resolve) => {
      const child = execFile(
        process.execPath,
        [APPLICATION, where],
        { cwd: scratchFolder() },
        (error, stdout, stderr) => resolve({ code: error?.code, stdout, stderr }),
      )
      onTestFinished(() => void child.kill('SIGKILL'))
    })
    expect({ code, stderr }).toEqual({ code: 42, stderr: '' })
    expect(JSON.parse(stdout)).toEqual({
      refused: 'SetupError: tools.add: This must be the result of defineTool({ … }).',
      reply: 'tiny says 5',
      page: 200,
      posted: 'ann: tiny says 5',
      handlers: [],
    })
  })
})

describe.skipIf(!hasPostgres)('startTurnkeep', () => {
  const config = { agents: { helper: { model: 'mine/tiny' } } }
  const providers = { mine: { async *stream() {} } }

  async function start(options: object) {
    const databaseUrl = (await newPostgres()).url
    const turnkeep = await startTurnkeep({
      config,
      providers,
      databaseUrl,
      port: 0,
      logLevel: 'silent',
      ...options,
    })
    onTestFinished(turnkeep.stop)
    return apiAt(turnkeep.url, turnkeep.token)
  }

  test.each([
    [{ databaseURL: 'x' }, 'databaseURL: Unknown key. Did you mean "databaseUrl"?'],
    [{ token: 'short' }, 'token: This must be 16 or more'],
    [{ config: undefined }, 'config: This must be a file’s path or a config'],
    [{ config: { agents: { helper: { modle: 'a/b' } } } }, 'config.agents.helper.modle: Unknown key'],
    [{ config: { ...config, providers: { mine: { type: 'demo' } } } }, 'providers.mine is given in code'],
    [{ config: { ...config, tools: { add: { type: 'code' } } } }, 'tools.add: Its type is "code"'],
    [{ providers: { mine: {} } }, 'providers.mine: This must be an object with the method "stream"'],
    [{ surfaces: { pager: () => ({}) } }, 'surfaces.pager: Its function must return'],
  ])('refuses %j', async (options, message) => {
    await expect(start(options)).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringContaining(message),
    })
  })

  test('opens a public listener, which takes a user’s token and not the server’s', async () => {
    const publicPort = await freePort()
    const api = await start({ publicPort })
    const statusFor = async ({ token }) =>
      (await apiAt(`http://127.0.0.1:${publicPort}`, token).request('GET', '/me')).status
    expect(await statusFor(await api.as('user', { user: 'ann' }))).toBe(200)
    expect(await statusFor(api)).toBeGreaterThanOrEqual(401)
  })

  test('a config file has settings for what code gives, and a cancel aborts both signals', async () => {
    const file = join(scratchFolder(), 'turnkeep.yaml')
    const agents = { helper: { model: 'mine/tiny', tools: { allow: ['wait'] } } }
    writeFileSync(file, JSON.stringify({ agents, tools: { wait: { bind: { who: 'principal.user' } } } }))
    const waiting: { signal: AbortSignal; who?: string }[] = []
    const wait = (signal: AbortSignal, who?: string) =>
      new Promise((_, reject) => {
        waiting.push({ signal, who })
        signal.addEventListener('abort', reject)
      })
    const api = await start({
      config: file,
      tools: {
        wait: defineTool({
          description: '',
          input: z.object({ who: z.string() }),
          run: ({ who }, { signal }) => wait(signal, who),
        }),
      },
      providers: {
        mine: {
          async *stream({ messages }, signal) {
            if (messages.at(-1).text.endsWith('think')) await wait(signal)
            yield { type: 'toolCall', call: { id: 'c', name: 'wait', arguments: '{}' } }
          },
        },
      },
    })
    for (const [text, expected] of [
      ['think', undefined],
      ['act', 'ann'],
    ]) {
      const { turnId } = await api.send(text, { user: 'ann' })
      const { signal, who } = await until('it waits', () => waiting.shift())
      expect(who).toBe(expected)
      await api.ok('POST', `/turns/${turnId}/cancel`)
      await until('it is aborted', () => signal.aborted)
    }
  })

  test('a provider’s failures are sorted, and its words stay out of the log', async () => {
    const log: object[] = []
    const asked: string[] = []
    const api = await start({
      config: { ...config, providers: { mine: { retries: 1 } } },
      logLevel: 'debug',
      onLog: (entry) => log.push(entry),
      providers: {
        mine: {
          async *stream({ messages }) {
            const word = messages.at(-1).text.split('\n').at(-1)
            asked.push(word)
            if (word === 'throw') throw new RangeError('Out of tea.')
            if (word === 'refuse')
              throw Object.assign(new Error('Wrong key sk-hush-hush-hush'), { status: 401 })
            yield { type: 'text', txet: 'hush' }
          },
        },
      },
    })
    const codes = []
    for (const word of ['throw', 'refuse', 'misspell']) codes.push((await api.ask(word)).error.code)
    expect(codes).toEqual(['model_unavailable', 'model_unauthorized', 'model_unavailable'])
    expect(asked).toEqual(['throw', 'throw', 'refuse', 'misspell'])
    await until('the last failure is logged', () => /no event \(text: /.test(JSON.stringify(log)))
    expect(JSON.stringify(log)).toMatch(/"level":"warn".*threw RangeError at .*library\.test\.ts.*Out of tea/)
    expect(JSON.stringify(log)).not.toContain('hush')
  })
})
