import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Config } from '@turnkeep/contracts'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import { loadConfig } from '../../cli/src/config/load.ts'
import { scratchFolder } from '../rig/databases.ts'
import { manualPages } from '../rig/manual.ts'

const GOOD = `providers:
  local:
    type: openai-compatible
    baseUrl: http://127.0.0.1:1/v1
    apiKey: sk-secret
agents:
  helper:
    model: local/m
    instructions: |
      Sé breve.
      Be kind.
    contextWindow: 8000
`

function load(content: string | Buffer, env = {}, dotEnv?: string | Buffer) {
  const folder = scratchFolder()
  writeFileSync(join(folder, 'c.yaml'), content)
  if (dotEnv) writeFileSync(join(folder, '.env'), dotEnv)
  return loadConfig(join(folder, 'c.yaml'), env)
}

async function complaint(loading: Promise<unknown>) {
  const error = await loading.catch((thrown) => thrown)
  expect(error).toMatchObject({ name: 'SetupError' })
  return error.message.replace(/\S*\/(?=c\.yaml)/g, '')
}

const edit = (from: string, to: string) => GOOD.replace(from, () => to)
const utf16 = (text: string) => Buffer.from(text, 'utf16le')

describe('a config', () => {
  test.each([
    ['a BOM', `\ufeff${GOOD}`],
    ['CRLF', GOOD.replaceAll('\n', '\r\n')],
    ['UTF-16', utf16(`\ufeff${GOOD}`)],
    ['big-endian UTF-16', utf16(`\ufeff${GOOD}`).swap16()],
    ['UTF-16 and no BOM', utf16(GOOD)],
    ['a quoted number', edit('8000', '"8000"')],
    ['JSON indented with tabs', JSON.stringify(parse(GOOD), null, '\t')],
    ['an anchor', `x-base: &base\n  contextWindow: 8000\n${edit('contextWindow: 8000', '<<: *base')}`],
    ['empty sections', `${GOOD}limits:\nallowedOrigins:\nruntime:\n  # slots: 4\n`],
    ['a variable in a comment', `# \${UNSET}\n${edit('8000', '8000 # ${UNSET}')}`],
  ])('reads the same with %s', async (_, content) => {
    expect((await load(content)).config).toEqual(Config.parse(parse(GOOD)))
  })

  test.each(['007', '123456789012345678901234', '0x1f'])(
    'keeps the key %s as it is written',
    async (apiKey) => {
      expect((await load(edit('sk-secret', apiKey))).config.providers.local).toMatchObject({ apiKey })
    },
  )

  test.each([
    [
      edit('contextWindow', 'contextWindw'),
      ':12: agents.helper.contextWindw: Unknown key. Did you mean "contextWindow"?',
    ],
    [
      edit('local/m', 'locl/m'),
      ':8: agents.helper.model: No provider is named "locl". Did you mean "local"?',
    ],
    [edit('    model: local/m\n', ''), ':7: agents.helper.model: This is required.'],
    [`${GOOD}  other:\n`, ':13: agents.other: This is required.'],
    [`${GOOD}allowedOrigins:\n  - http://a.test\n  - b.test\n`, ':15: allowedOrigins.1: This must be a URL'],
    [`x-a: &a\n  maxStep: 1\n${GOOD}    <<: *a\n`, ':2: agents.helper.maxStep: Unknown key.'],
    [`${GOOD}    model: local/n\n`, ':13: agents.helper.model: This key is there twice'],
    [edit('    apiKey', '\tapiKey'), ':5: YAML is indented with spaces'],
    [edit('sk-secret', '*sk-secret'), ':5: providers.local.apiKey: No anchor'],
    [edit('sk-secret', '!sk-secret'), ':5: A value that starts with "!"'],
    [edit('sk-secret', '|sk-secret'), ':5: This is not valid YAML'],
    [edit('sk-secret', 'sk-secret: x'), ':5: Indent this line'],
    [edit('sk-secret', 'x\n    headers: {a b:sk-secret}'), ':6: providers.local.headers.a b:…:'],
    [`${GOOD}limits: &l\n  a: *l\n`, ':14: limits.a: This alias stands inside'],
    [`${GOOD}limits: { messageBytes: \${N} }\n`, ':13: Between brackets or braces'],
    [`${GOOD}---\n${GOOD}`, ':13: A config is one YAML document'],
    [edit('Be kind.', 'Be ${MOOD}.'), ':11: agents.helper.instructions: MOOD is not set'],
    [edit('sk-secret', '${a.b}'), ':5: providers.local.apiKey: Write a variable as'],
    [edit('sk-secret', '${constructor}'), ':5: providers.local.apiKey: constructor is not set'],
    [Buffer.from(GOOD, 'latin1'), ':10: This is not UTF-8'],
    [edit('type: ', 'type:\u00a0'), ':3: This line holds a no-break space'],
    [`\`\`\`yaml\n${GOOD}\`\`\`\n`, ':1: Remove this Markdown fence'],
    ['- a\n', ':1: A config is made of keys'],
    ['', ' names no agent'],
    ['---\n# later\n', ' names no agent'],
  ])('with mistake %# gets one sentence, and no secret', async (content, expected) => {
    const message = await complaint(load(content))
    expect(message).toContain(`c.yaml${expected}`)
    expect(message).not.toMatch(/\n|sk-secret/)
  })

  test('that is missing or a folder is named', async () => {
    const file = join(scratchFolder(), 'c.yaml')
    expect(await complaint(loadConfig(file))).toBe('Cannot read c.yaml: there is no such file or folder.')
    mkdirSync(file)
    expect(await complaint(loadConfig(file))).toBe('Cannot read c.yaml: it is a folder.')
  })
})

describe('a variable', () => {
  test('comes from the environment, or else from .env beside the config, and is reported', async () => {
    const content = edit('sk-secret', '${A}-${B}').replace('8000', () => '${N}')
    const loaded = await load(
      content,
      { A: 'env' },
      utf16('\ufeffB="b"\r\nA=file\r\nexport N=9000\r\nUNUSED=1'),
    )
    expect(loaded.config).toMatchObject({
      providers: { local: { apiKey: 'env-b' } },
      agents: { helper: { contextWindow: 9000 } },
    })
    expect(loaded.substituted).toEqual([
      { name: 'A', value: 'env' },
      { name: 'B', value: 'b' },
      { name: 'N', value: '9000' },
    ])
    expect(join(loaded.folder, 'c.yaml')).toBe(loaded.file)
  })

  test('is only ever text, and "$${" is none', async () => {
    const X = '"\nlimits: {a: 1} # $& ${Y}'
    const { config } = await load(edit('Be kind.', '${X} $${X} $5'), { X })
    expect(config.agents.helper.instructions).toBe(`Sé breve.\n${X} \${X} $5\n`)
  })

  test.each(['queueMode: ${S}', 'turnTimeout: ${S}', 'maxSteps: ${S}', 'workspace: ${S}', 'model: ${S}'])(
    'is not echoed from "%s"',
    async (line) => {
      const model = line.startsWith('model') ? '' : 'model: local/m\n    '
      const message = await complaint(
        load(edit('model: local/m', model + line), { S: `hun"ter2${'x'.repeat(90)}/y` }),
      )
      expect(message).toContain(`agents.helper.${line.split(':')[0]}:`)
      expect(message).not.toContain('ter2')
    },
  )
})

test('the docs list the keys of the schema, with their defaults', () => {
  const isChecked = (key: string) =>
    /^((providers|agents)\.\*|allowedOrigins$|(limits|runtime)\.)/.test(key) &&
    !/^\w+\.\*\.(tools|models)\b/.test(key)
  const defaults = new Map<string, unknown>()
  function walk(schema, path: string) {
    // The clouds' own keys are in their guides, and in the generated reference.
    if (['azure', 'bedrock', 'vertex'].includes(schema.properties?.type?.const)) return
    const variants = (schema.oneOf ?? schema.anyOf ?? []).filter((variant) => variant.properties)
    const entry = schema.additionalProperties
    if (variants.length > 0) for (const variant of variants) walk(variant, path)
    else if (schema.properties) {
      for (const [key, value] of Object.entries(schema.properties)) walk(value, path ? `${path}.${key}` : key)
    } else if (entry?.properties || entry?.oneOf) walk(entry, `${path}.*`)
    else if (isChecked(path)) defaults.set(path, schema.default)
  }
  walk(z.toJSONSchema(Config, { io: 'input', unrepresentable: 'any' }), '')

  const pages = manualPages.map((page) => readFileSync(page, 'utf8'))
  const rows = [...pages.join('\n').matchAll(/^\| `([\w.*]+)` +\| (.*?) +\|/gm)]
  const documented = new Map(rows.filter(([, key]) => isChecked(key)).map(([, key, cell]) => [key, cell]))
  expect([...documented.keys()].sort()).toEqual([...defaults.keys()].sort())

  const { providers, ...rest } = Config.parse({ ...parse(GOOD), agents: { helper: { model: 'local/m' } } })
  for (const [key, cell] of documented) {
    const literal = /^`(.*)`$/.exec(cell)?.[1]
    if (literal === undefined) {
      expect(defaults.get(key), key).toBeUndefined()
      continue
    }
    // Writing the documented default out must change nothing.
    const input = { ...parse(GOOD), agents: { helper: { model: 'local/m' } } }
    const path = key.replace('providers.*', 'providers.local').replace('agents.*', 'agents.helper').split('.')
    const section = path
      .slice(0, -1)
      .reduce((parent, name) => Object.assign(parent, { [name]: parent[name] ?? {} })[name], input)
    section[path.at(-1)] = parse(literal)
    expect(Config.parse(input), key).toEqual({ providers, ...rest })
  }
})
