import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readDocument } from '../../cli/src/knowledge/formats.ts'
import { run } from '../cli/run.ts'
import { SERVER_TOKEN } from '../rig/api.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { pdfOf } from './pdf.ts'

const tools = { allow: ['knowledge_search'] }
const rig = useNode(eitherDatabase, {
  agents: {
    helper: { knowledge: ['handbook', 'files'], tools },
    unbound: { tools },
    abroad: { workspace: 'away', knowledge: 'handbook', tools },
  },
})

const add = (name: string, text: string, collection = 'handbook') =>
  rig.api.ok('POST', '/knowledge/documents', { collection, name, text })
const search = async (q: string, api = rig.api) => (await api.ok('GET', `/knowledge/passages?q=${q}`)).items

function folderOf(files: Record<string, string | Buffer>) {
  const folder = scratchFolder()
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

describe('a document', () => {
  test('is replaced by one of its name, and its unchanged passages keep their ids', async () => {
    const first = await add('leave.md', '# Holiday\nThirty days.\n# Sabbatical\nAfter five years.')
    const [[holiday], [sabbatical]] = [await search('holiday'), await search('sabbatical')]
    const second = await add('leave.md', '# Holiday\nThirty days.\n# Sabbatical\nAfter seven years.')
    expect(second).toMatchObject({ id: first.id, passages: 2, state: 'ready', agents: ['helper'] })
    expect([await search('holiday'), await search('five')]).toEqual([[holiday], []])
    expect((await search('sabbatical'))[0].id).not.toBe(sabbatical.id)
    await rig.api.ok('DELETE', `/knowledge/documents/${first.id}`)
    expect(await search('holiday')).toEqual([])
  })

  test.each([1, 2])('leaves the prompt once it is removed, %i turns after it was recalled', async (turns) => {
    const { id } = await add('plants.md', 'The ficus is watered on Mondays.')
    const { conversationId } = await rig.api.ask('ficus?')
    if (turns === 2) await rig.api.ask('thanks', { conversationId })
    const lastPrompt = () => JSON.stringify(rig.model.calls.at(-1).raw.messages)
    expect(lastPrompt()).toContain('<passage')
    await rig.api.ok('DELETE', `/knowledge/documents/${id}`)
    await rig.api.ask('and now?', { conversationId })
    expect(lastPrompt()).toContain('and now?')
    expect(lastPrompt()).not.toContain('<passage')
  })

  test('is one whole version after several arrive together', async () => {
    await Promise.all(
      [1, 2, 3, 4].map((version) => add('race.md', `# A\nrace v${version}\n# B\nrace v${version}`)),
    )
    const versions = (await search('race')).map(({ text }: { text: string }) => text.slice(-2))
    expect(versions).toEqual([versions[0], versions[0]])
  })

  test('reaches only the agents of its workspace that are bound to it, and their tokens', async () => {
    await add('wifi.md', 'The wifi is called Otter.')
    const { id } = await add('pay.md', 'The wifi allowance is secret.', 'payroll')
    const ask = async (agent: string) =>
      (await rig.api.ask(plan(rig.model, [['knowledge_search', { query: 'wifi' }]]), { agent })).reply
    expect(JSON.parse(await ask('helper'))).toMatchObject({ collection: 'handbook', document: 'wifi.md' })
    const searched = await rig.api.ask(plan(rig.model, [['knowledge_search', { query: 'otter' }]]))
    expect(searched.evidence).toMatchObject([{ document: 'wifi.md' }])
    for (const agent of ['unbound', 'abroad']) expect(await ask(agent)).toBe('No passage matches.')

    const narrow = await rig.api.as('operator', { agents: ['helper'] })
    expect(await search('wifi', narrow)).toMatchObject([{ document: 'wifi.md' }])
    expect((await narrow.request('DELETE', `/knowledge/documents/${id}`)).status).toBe(404)
    const foreign = { collection: 'payroll', name: 'pay.md', text: 'x' }
    expect((await narrow.request('POST', '/knowledge/documents', foreign)).status).toBe(403)
  })
})

describe('a file', () => {
  const read = (name: string, content: string | Buffer) =>
    readDocument(join(folderOf({ [name]: content }), name))

  test.each([
    ['a.md', '# Café\n\n\x1b[32mOne\x1b[0m\ntwo', '# Café\n\nOne\ntwo'],
    [
      'a.HTML',
      '<style>p{}</style><nav>Home</nav>\n<h2>Café</h2>\n<p>One &amp;\n<a href="/x">two</a></p><script>x()</script>',
      '## Café\n\nOne & two',
    ],
  ])('%s reads the same in UTF-16, with a byte order mark and with CRLF', async (name, clean, text) => {
    const windows = `\ufeff${clean.replaceAll('\n', '\r\n')}`
    const utf16 = () => Buffer.from(windows, 'utf16le')
    for (const content of [clean, windows, utf16(), utf16().swap16()])
      expect(await read(name, content)).toBe(text)
  })

  test('of HTML is read in the encoding that it declares, with its cells apart', async () => {
    const page =
      '<meta charset="iso-8859-1"><table><tr><td>Thé</td><td>3</td></tr><tr><td>Eau</td></tr></table>'
    expect(await read('a.html', Buffer.from(page, 'latin1'))).toMatch(/^Thé \| 3 \|\s+Eau \|$/)
  })
})

describe('the commands', () => {
  const turnkeep = (line: string, cwd?: string) =>
    run(line.split(' '), { cwd, env: { TURNKEEP_URL: rig.api.url, TURNKEEP_TOKEN: SERVER_TOKEN } })

  test('index a folder, name each unreadable file and go on, then search, list and remove', async () => {
    const cwd = folderOf({
      'docs/.hidden/a.md': 'gecko',
      'docs/bad.pdf': 'not a PDF',
      'docs/empty.txt': ' \n',
      'docs/latin.txt': Buffer.from('café', 'latin1'),
      'docs/logo.png': 'gecko',
      'docs/manual.pdf': pdfOf('First page.', 'Feed the gecko daily.'),
      'docs/scan.pdf': pdfOf(''),
      'docs/sub/page.html': '<p>Hello there</p>',
    })
    const added = await turnkeep('knowledge add files docs missing.md', cwd)
    expect(added.stdout).toBe(
      '[4/7] docs/manual.pdf: 1 passage, ready\n[6/7] docs/sub/page.html: 1 passage, ready\n',
    )
    expect(added.stderr).toMatch(
      /1 file of other.*bad.pdf: It is damaged.*empty.txt: It holds no.*latin.txt:1: .*UTF-8.*scan.pdf: .*OCR.*missing.md: .*no such.*5 of 7/s,
    )
    expect(added.code).toBe(1)
    expect((await turnkeep('knowledge search geckos')).stdout).toBe(
      'files: docs/manual.pdf\nFirst page.\n\nFeed the gecko daily.\n',
    )
    expect((await turnkeep('knowledge remove files docs/manual.pdf')).code).toBe(0)
    expect((await turnkeep('knowledge list files')).stdout).toMatch(
      /STATE\nfiles +docs\/sub\/page.html +1 +helper +ready\n$/,
    )
  })

  test('add, correct, search and forget a memory', async () => {
    const first = (await turnkeep('memory add The shop opens at eight.')).stdout.trim()
    const second = (await turnkeep(`memory correct ${first} The shop opens at nine.`)).stdout.trim()
    expect((await turnkeep('memory search opening')).stdout).toMatch(
      new RegExp(`TEXT\n${second} +workspace +The shop opens at nine.\n$`),
    )
    expect((await turnkeep(`memory forget ${second}`)).stdout).toBe('Forgotten.\n')
  })
})
