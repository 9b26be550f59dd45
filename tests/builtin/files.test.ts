import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { scratchFolder } from '../rig/databases.ts'
import { until } from '../rig/until.ts'
import { openSources, put } from './sources.ts'

const open = (parts?) => openSources(scratchFolder(), parts)
const refusal = (words: string) => ({ kind: 'refused', text: expect.stringContaining(words) })
const everyUse = (path: string): [string, object][] => [
  ['file_read', { path }],
  ['file_write', { path, content: 'changed' }],
  ['file_edit', { path, old_text: 'private', new_text: 'changed' }],
  ['file_list', { path }],
  ['file_search', { path, pattern: 'private' }],
]

describe('the file tools', () => {
  test('write, edit, read, list and search, and make nothing before they are used', async () => {
    const { call, folder, own } = await open()
    expect(fs.readdirSync(folder)).toEqual([])
    await call('file_write', { path: 'notes/a.md', content: 'één\ntwo\n' })
    fs.chmodSync(own('notes/a.md'), 0o750)
    await call('file_edit', { path: './notes/a.md', old_text: 'two', new_text: 'Two $&' })
    expect(fs.statSync(own('notes/a.md')).mode & 0o777).toBe(0o750)
    expect((await call('file_read', { path: '/workspace/notes/a.md' })).text).toBe('één\nTwo $&\n')
    expect((await call('file_list', {})).text).toBe('notes/')
    expect((await call('file_list', { recursive: true })).text).toBe('notes/\nnotes/a.md (13 bytes)')
    const found = async (more) => (await call('file_search', { pattern: '^two', ...more })).text
    expect(await found({ ignore_case: true, glob: '**/*.md' })).toBe('notes/a.md:2: Two $&')
    expect(await found({ ignore_case: true, path: 'notes/a.md' })).toBe('notes/a.md:2: Two $&')
    expect(await found({ ignore_case: true, glob: '*.txt' })).toBe('No line matches.')
    expect(await found({})).toBe('No line matches.')
  })

  test('refuse an edit that is not clear, and lose none of several at once', async () => {
    const { call, own } = await open()
    const file = put(own('a'), 'x x 0 1 2 3')
    const edit = (old_text, more?) => call('file_edit', { path: 'a', old_text, new_text: '-', ...more })
    expect(await edit('x')).toMatchObject(refusal('2 times'))
    expect(await edit('y')).toMatchObject(refusal('does not hold old_text'))
    expect(await edit('x', { replace_all: true, new_text: 'y'.repeat(5e6) })).toMatchObject(refusal('larger'))
    await Promise.all([edit('x', { replace_all: true }), ...['0', '1', '2', '3'].map((text) => edit(text))])
    expect(fs.readFileSync(file, 'utf8')).toBe('- - - - - -')
    expect(await call('file_read', { path: 'b' })).toMatchObject({ text: '"b" does not exist.' })
  })

  test('lose no edit that another process makes at the same time', async () => {
    const { folder, call, own } = await open()
    const words = Array.from({ length: 40 }, (_, index) => `<${index}>`)
    const file = put(own('a'), words.join(''))
    const script = `
      const { openSources } = await import(${JSON.stringify(new URL('sources.ts', import.meta.url))})
      const { call } = await openSources(process.argv[1])
      console.log('ready')
      for (const old_text of process.argv.slice(2)) await call('file_edit', { path: 'a', old_text, new_text: '' })`
    const args = ['--import', 'tsx', '--input-type=module', '--eval', script, folder, ...words.slice(20)]
    const other = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
    const closed = once(other, 'close')
    await once(other.stdout, 'data')
    for (const old_text of words.slice(0, 20)) await call('file_edit', { path: 'a', old_text, new_text: '' })
    await closed
    expect(fs.readFileSync(file, 'utf8')).toBe('')
  })

  test('read on from a line, also far into a file, and give other files as they are', async () => {
    const { call, own } = await open()
    put(own('log'), Array.from({ length: 100_000 }, (_, n) => `line ${n + 1}`).join('\n'))
    const read = async (offset, limit) => (await call('file_read', { path: 'log', offset, limit })).text
    expect(await read(70_000, 2)).toBe('line 70000\nline 70001\n[There is more. Read on with offset 70002.]')
    expect(await read(99_999, 1)).toBe('line 99999\n[There is more. Read on with offset 100000.]')
    expect(await read(100_000, 1)).toBe('line 100000')
    expect(await read(100_001, 1)).toContain('fewer than 100001 lines')
    put(own('image'), Buffer.from([1, 0, 2]))
    expect((await call('file_read', { path: 'image' })).files).toMatchObject([
      { data: Buffer.from([1, 0, 2]) },
    ])
  })

  test('keep each workspace, agent and audience apart', async () => {
    const { call } = await open()
    const audiences = [`person:${crypto.randomUUID()}`, 'channel:a/b', 'channel:a-b', 'channel:/../workspace']
    for (const who of [
      {},
      { agent: 'b' },
      { workspace: 'b' },
      ...audiences.map((audience) => ({ audience })),
    ]) {
      expect((await call('file_list', {}, who)).text).toBe('[The folder is empty.]')
      expect((await call('file_write', { path: 'a', content: '' }, who)).kind).toBe('ok')
    }
  })

  test('reach nothing outside by a path or a link', async () => {
    const { call, own, folder } = await open()
    const secret = put(join(folder, 'outside/secret'), 'private')
    put(own('plain'))
    fs.symlinkSync(secret, own('file'))
    fs.symlinkSync(join(folder, 'outside'), own('folder'))
    fs.symlinkSync(join(folder, 'outside/new'), own('dangling'))
    const links = ['file', 'folder', 'folder/secret', 'folder/new/deep', 'dangling', 'dangling/new']
    for (const [name, input] of links.flatMap(everyUse))
      expect(await call(name, input), name).toMatchObject(refusal('symbolic link'))
    for (const [name, input] of [secret, '../../../../outside/secret', '/workspace/../x'].flatMap(everyUse))
      expect(await call(name, input), name).toMatchObject(refusal('not allowed'))
    expect((await call('file_search', { pattern: 'private' })).text).toBe('No line matches.')
    expect((await call('file_list', { recursive: true })).text).not.toContain('secret')
    expect(fs.readdirSync(join(folder, 'outside'))).toEqual(['secret'])
    expect(fs.readFileSync(secret, 'utf8')).toBe('private')
  })

  test('stay inside while a command swaps a folder for a link', async () => {
    const { call, sh, own, folder } = await open()
    const secret = put(join(folder, 'outside/a'), 'private')
    put(own('real/a'), 'mine')
    const swap = 'rename "real", "d"; rename "d", "real"; rename "link", "d"; rename "d", "link"'
    const swapping = sh(`ln -s ${folder}/outside link; touch going; perl -e 'until (-e "stop") { ${swap} }'`)
    await until('it swaps', () => fs.existsSync(own('going')))
    const seen = new Set()
    for (let round = 0; round < 400 || !seen.has('mine'); round++) {
      seen.add((await call('file_read', { path: 'd/a' })).text)
      await call('file_edit', { path: 'd/a', old_text: 'private', new_text: 'changed' })
    }
    put(own('stop'))
    expect((await swapping).kind).toBe('ok')
    expect(seen).not.toContain('private')
    expect(fs.readFileSync(secret, 'utf8')).toBe('private')
  })

  test('neither wait for a FIFO nor load a huge file', async () => {
    const { call, own } = await open()
    fs.truncateSync(put(own('huge'), 'x'.repeat(300_000)), 2 ** 36)
    execFileSync('mkfifo', [own('pipe')])
    for (const [name, input] of everyUse('pipe')) expect((await call(name, input)).kind, name).toBe('refused')
    expect((await call('file_read', { path: 'huge' })).text).toContain('[Line 1 is cut')
    expect(await call('file_edit', { path: 'huge', old_text: 'x', new_text: '' })).toMatchObject(
      refusal('the most'),
    )
    expect((await call('file_search', { pattern: 'x' })).text).toContain('unreadable: huge.')
  })

  test('bound what they list and find', async () => {
    const { call, own } = await open()
    for (let n = 0; n <= 1000; n++) put(own(`f${n}`), 'x\nx\nx')
    expect((await call('file_list', {})).text.split('\n').slice(1000)).toEqual([
      '[These are the first 1000 entries.]',
    ])
    const lines = (await call('file_search', { pattern: 'x' })).text.split('\n')
    expect(lines.slice(200)).toEqual(['[These are the first 200 matches.]'])
  })

  test('stop a pattern that would never end, and name a broken one', async () => {
    const { call, own } = await open({ builtin: { files: { searchTimeout: '500ms' } } })
    put(own('a'), `${'a'.repeat(200)}!`)
    expect(await call('file_search', { pattern: '(a+)+$' })).toMatchObject({
      kind: 'error',
      text: expect.stringContaining('Simplify the pattern'),
    })
    expect(await call('file_search', { pattern: '(' })).toMatchObject(refusal('Unterminated group'))
  })
})

describe('the root', () => {
  const at = (root: string, more = {}) => ({ builtin: { files: { root } }, ...more })
  const agent = (settings: object) => ({ agents: { helper: settings } })

  test.each([
    ['holds the config', at('.'), 'config or data'],
    ['is in the data folder', at('.turnkeep/files'), 'config or data'],
    ['holds a module', at('lib', { tools: { a: { type: 'module', path: 'lib/a.ts' } } }), 'tools.a'],
    [
      'is among skills',
      at('s/files', agent({ skills: ['s'], tools: { ask: ['sh*'] } })),
      'skills of agents.helper',
    ],
  ])('is refused when it %s', async (_, parts, what) => {
    await expect(open(parts)).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringContaining(what),
    })
  })

  test('is judged by real paths, also of what does not exist yet', async () => {
    const [dangling, passing] = [scratchFolder(), scratchFolder()]
    fs.symlinkSync('.turnkeep/later', join(dangling, 'files'))
    await expect(openSources(dangling, at('files'))).rejects.toThrow('overlaps')
    fs.mkdirSync(join(passing, 'files'))
    fs.symlinkSync(scratchFolder(), join(passing, 'files/lib'))
    const tools = { a: { type: 'module', path: 'files/lib/a.ts' } }
    await expect(openSources(passing, at('files', { tools }))).rejects.toThrow('overlaps')
  })

  test('is refused when a linked skill lies in it', async () => {
    const folder = scratchFolder()
    put(join(folder, 'files/a/SKILL.md'))
    fs.mkdirSync(join(folder, 's'))
    fs.symlinkSync('../files/a', join(folder, 's/a'))
    const parts = at('files', agent({ skills: ['s'], tools: { allow: ['file_write'] } }))
    await expect(openSources(folder, parts)).rejects.toThrow('overlaps the skills')
  })

  test('is not written to while another runtime has a different one', async () => {
    const { call, sh, own } = await openSources(
      scratchFolder(),
      {},
      { compareWithPeers: async () => ['another'] },
    )
    expect(await call('file_write', { path: 'a', content: '' })).toMatchObject(
      refusal('need a shared volume'),
    )
    expect(await sh('touch a')).toMatchObject(refusal('need a shared volume'))
    expect(fs.existsSync(own())).toBe(false)
  })

  test('may be anywhere while no agent can get these tools', async () => {
    await expect(
      open(at('.', agent({ tools: { allow: ['*'], deny: ['file_*', 'shell'] } }))),
    ).resolves.toBeDefined()
  })
})
