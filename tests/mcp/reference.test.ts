import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { freePort } from '../rig/ports.ts'
import { until } from '../rig/until.ts'
import { openSource } from './opened.ts'
import { everything, here, peer } from './peers.ts'

const ON_LOOPBACK = ['--require', here('loopback.cjs')]

describe('the reference servers on stdio', async () => {
  const folder = scratchFolder()
  writeFileSync(join(folder, 'server.env'), 'FROM_FILE="a value from the file"\r\nBOTH=file\r\n')
  vi.stubEnv('DATABASE_PASSWORD', 'ours alone')
  const files = {
    command: process.execPath,
    args: [peer('server-filesystem'), '.'],
    trustAnnotations: true,
    disabledTools: ['edit_file'],
    toolSettings: { list_directory: { effect: 'unsafe' } },
  }
  const source = await openSource(
    { all: { ...everything, envFile: 'server.env', env: { BOTH: 'config' } }, 'My files.v2': files },
    folder,
  )
  afterAll(source.close)

  test('list their tools, but none that is disabled or runs only as a task', async () => {
    const names = await source.names()
    expect(names).toEqual(expect.arrayContaining(['all_echo', 'all_get-sum', 'My_files_v2_write_file']))
    expect(names).not.toContain('all_simulate-research-query')
    expect(names).not.toContain('My_files_v2_edit_file')
  })

  test('have their annotations believed only where the config says so, and never over its own word', async () => {
    const tools = ['read_text_file', 'create_directory', 'move_file', 'list_directory']
    const names = ['all_echo', ...tools.map((tool) => `My_files_v2_${tool}`)]
    const effects = await Promise.all(names.map(async (name) => (await source.find(name)).effect))
    expect(effects).toEqual(['unsafe', 'read', 'idempotent', 'unsafe', 'unsafe'])
  })

  test('get their own variables and none of ours, and cannot echo those of envFile', async () => {
    const { HOME, LOGNAME, PATH, SHELL, TERM, USER, ...rest } = JSON.parse(await source.text('all_get-env'))
    // A server is also told of the machine's proxy and authorities.
    const own = Object.entries(rest).filter(([name]) => !/_PROXY$|CERT|CA_BUNDLE/i.test(name))
    expect(Object.fromEntries(own)).toEqual({ FROM_FILE: '[redacted]', BOTH: 'config' })
  })

  test('give images and binary resources as files, and links as text', async () => {
    const { result } = await source.call('all_get-tiny-image')
    expect(result.files).toMatchObject([{ name: 'image-1.png', mediaType: 'image/png' }])
    expect(result.files[0].data.subarray(0, 4)).toEqual(Buffer.from('\x89PNG', 'latin1'))
    const blob = await source.call('all_get-resource-reference', { resourceType: 'Blob', resourceId: 2 })
    expect(String(blob.result.files[0].data)).toContain('Resource 2')
    expect(await source.text('all_get-resource-links', { count: 1 })).toContain('[A link to demo://')
  })

  test('offer their resources and prompts as tools that only read', async () => {
    const { resources } = JSON.parse(await source.text('all_resources_list'))
    expect(await source.text('all_resources_read', resources[0])).toContain(
      `[The resource ${resources[0].uri}]\n#`,
    )
    expect(await source.text('all_resources_list', { templates: true })).toContain('uriTemplate')
    expect(await source.text('all_prompts_list')).toContain('args-prompt')
    const prompt = { name: 'args-prompt', arguments: { city: 'Oslo' } }
    expect(await source.text('all_prompts_get', prompt)).toMatch(/^\[user\]\n.*Oslo/)
    expect((await source.find('all_resources_read')).effect).toBe('read')
    expect(await source.names()).not.toContain('My_files_v2_resources_list')
  })

  test('give a structured result once', async () => {
    const text = await source.text('all_get-structured-content', { location: 'Chicago' })
    expect(JSON.parse(text)).toHaveProperty('temperature')
  })

  test('work in the config’s folder, and have their refusals read as failures', async () => {
    const path = join(folder, 'note.txt')
    await source.call('My_files_v2_write_file', { path, content: 'grüße 👋' })
    expect(readFileSync(path, 'utf8')).toBe('grüße 👋')
    expect(await source.text('My_files_v2_read_text_file', { path })).toBe('grüße 👋')
    expect(await source.call('My_files_v2_read_text_file', { path: `${path}.gone` })).toMatchObject({
      result: { isError: true },
    })
  })
})

test.each([
  ['streamableHttp', 'mcp'],
  ['sse', 'sse'],
])(
  'server-everything is reached over %s by its URL alone, also after it restarts',
  async (transport, path) => {
    const port = await freePort()
    async function start() {
      const args = [...ON_LOOPBACK, peer('server-everything'), transport]
      const child = spawn(process.execPath, args, { env: { PORT: String(port) } })
      onTestFinished(() => void child.kill('SIGKILL'))
      let printed = ''
      child.stderr.on('data', (chunk) => {
        printed += chunk
      })
      await until('it listens', () => printed.includes(`port ${port}`))
      return child
    }
    const first = await start()
    const source = await openSource({ all: { url: `http://127.0.0.1:${port}/${path}` } })
    onTestFinished(source.close)
    expect(await source.text('all_echo', { message: 'one' })).toBe('Echo: one')
    first.kill('SIGKILL')
    await once(first, 'exit')
    await start()
    expect(await source.text('all_echo', { message: 'two' })).toBe('Echo: two')
  },
)

test.each(['initialize', 'tools_call', 'sse-retry', 'elicitation-sep1034-client-defaults'])(
  'the conformance scenario %s passes',
  async (scenario) => {
    const command = `"${process.execPath}" --import "${import.meta.resolve('tsx')}" "${here('conformance-client.ts')}"`
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      [...ON_LOOPBACK, peer('conformance'), 'client', '--command', command, '--scenario', scenario],
      { cwd: scratchFolder() },
    )
    expect(stdout + stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/)
  },
)
