/** Each file that people write, as they really save it: it reads as the clean one does, or the cause is named. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Config, SetupError, textOfFile } from '@turnkeep/contracts'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { readDotEnv } from '../../cli/src/config/dot-env.ts'
import { findDotEnvWarnings } from '../../cli/src/config/dot-env-warnings.ts'
import { loadConfig } from '../../cli/src/config/load.ts'
import { readDocument } from '../../cli/src/knowledge/formats.ts'
import { readEnvironment } from '../../runtime/src/tools/mcp/setup.ts'
import { findSkills } from '../../runtime/src/tools/skills/catalog.ts'
import { parseFrontMatter } from '../../runtime/src/tools/skills/front-matter.ts'
import { scratchFolder } from '../rig/databases.ts'
import { holds, textWith } from './holds.ts'

const CONFIG = `providers:
  local:
    type: demo
agents:
  helper:
    model: local/m # the usual one
    instructions: |
      Sé breve.
    tools:
      allow: [memory_*, shell]
      deny:
        - shell
`
const DOT_ENV = '# keys\nTOKEN=xoxb-1\nGREETING="Olá mundo"\n'
const SKILL = '---\nname: refunds\ndescription: Reembolsos del café.\n---\nWithin 30 days.\n'

function saved(name: string, content: string | Buffer, folder = scratchFolder()) {
  writeFileSync(join(folder, name), content)
  return { folder, file: join(folder, name) }
}

function workIn({ folder }) {
  const before = process.cwd()
  onTestFinished(() => process.chdir(before))
  process.chdir(folder)
}

const own = scratchFolder()
const readConfig = async (content, env = {}) =>
  (await loadConfig(saved('c.yaml', content, own).file, env)).config
const readSkill = async (content) => {
  const [{ name, description }] = await findSkills(saved('Skill.MD', content).folder, ['.'], (problem) => {
    throw new SetupError(problem)
  })
  return { name, description }
}
const readEnvFile = async (content) => {
  const { mcpServers } = Config.parse({
    providers: { p: { type: 'demo' } },
    agents: { a: { model: 'p/m' } },
    mcpServers: { s: { command: 'node', envFile: 'vars' } },
  })
  return readEnvironment('s', mcpServers.s, saved('vars', content).folder).env
}

const utf16 = (text: string) => Buffer.from(text, 'utf16le')
const ENCODINGS = {
  'a BOM': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16': (text) => utf16(`\ufeff${text}`),
  'big-endian UTF-16': (text) => utf16(`\ufeff${text}`).swap16(),
}
const WAYS = {
  ...ENCODINGS,
  'UTF-16 and no BOM': utf16,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'CR alone': (text) => text.replaceAll('\n', '\r'),
  'CR CR LF': (text) => text.replaceAll('\n', '\r\r\n'),
  'blank lines around it': (text) => `\n\n${text}\n\n`,
  'no last line end': (text) => text.trimEnd(),
  // In a YAML block they would be part of the text.
  'spaces at the ends of lines': (text) => text.replace(/(?<!breve\.)\n/g, '  \n'),
}

describe.each([
  ['a config', CONFIG, readConfig, 'Sé breve.'],
  ['a .env', DOT_ENV, (content) => readDotEnv([saved('.env', content).folder]), 'Olá mundo'],
  ['an MCP server’s envFile', DOT_ENV, readEnvFile, 'Olá mundo'],
  ['a skill', SKILL, readSkill, 'del café.'],
  [
    'a Markdown document',
    '# Leave\n\nThe café gives:\n\n- 25 days\n',
    (content) => readDocument(saved('a.MD', content).file),
    'café',
  ],
  [
    'an HTML document',
    '<h1>Leave</h1>\n<p>The café\ngives</p>\n',
    (content) => readDocument(saved('a.HTM', content).file),
    'café gives',
  ],
])('%s', (_, clean, read, sample) => {
  test.each(Object.keys(WAYS))('reads the same with %s', async (way) => {
    const result = await read(WAYS[way](clean))
    expect(result).toEqual(await read(clean))
    expect(JSON.stringify(result)).toContain(sample)
  })

  test('in Latin-1 is refused with its line', () =>
    expect(read(Buffer.from(clean, 'latin1'))).rejects.toThrow(/:[238]: This is not UTF-8 text/))
})

test('any text is read back from each encoding, and any bytes give text or the cause', () => {
  const lines = fc.array(
    textWith(' ').filter((line) => !/[\0\r\n\ufeff]/.test(line)),
    { minLength: 1 },
  )
  const [encoding, end] = [fc.constantFrom(...Object.values(ENCODINGS)), fc.constantFrom('\n', '\r\n', '\r')]
  holds(
    fc.property(
      lines,
      encoding,
      end,
      (all, encode, end) => textOfFile('f', encode(all.join(end))) === all.join('\n'),
    ),
  )
  holds(
    fc.property(fc.uint8Array(), (bytes) => {
      try {
        return !/[\0\r]/.test(textOfFile('f', bytes))
      } catch (error) {
        return error instanceof SetupError && /^f:\d+: This is not UTF-8/.test(error.message)
      }
    }),
  )
})

describe('a config', () => {
  test.each([
    ['model:', 'model\u00a0:', ':6: This line holds a no-break space'],
    ['    model', '\u00a0 \u00a0 model', ':6: This line holds a no-break space'],
    ['  local', '\u00a0\u00a0local', ':2: This line holds a no-break space'],
    ['      Sé', '\u00a0     Sé', ':8: This line holds a no-break space'],
    ['- shell', '-\u00a0shell', ':12: This line holds a no-break space'],
    ['- shell', '- shell\u00a0', ':12: This line holds a no-break space'],
    [' # the', '\u00a0# the', ':6: This line holds a no-break space'],
    [', shell', ',\u3000shell', ':10: This line holds an unusual space (U+3000)'],
    ['deny', 'de\u200bny', ':11: This line holds an invisible character (U+200B)'],
    ['agents', '\ufeffagents', ':4: This line holds an invisible character (U+FEFF)'],
    ['- shell', '- “shell”', ':12: These quotes are curly'],
    ['model: ', 'model：', ':6: This line holds a full-width colon'],
    ['- shell', '- */5 * * * *', ':12: A value that starts with "*" needs quotes'],
    ['memory_*, shell', '*', ':10: A value that starts with "*" needs quotes'],
    [
      '    tools:',
      '    maxSteps: 1,000\n    tools:',
      ':9: agents.helper.maxSteps: Write a number in digits alone',
    ],
    ['local/m', '$MODEL', ':6: agents.helper.model: Write the variable as ${MODEL}'],
    ['model:', 'Model:', ':6: agents.helper.Model: Unknown key. Did you mean "model"?'],
    ['demo', 'Demo', ':3: providers.local.type: Unknown provider type. Did you mean "demo"?'],
  ])('with %j as %j names the cause', (clean, typed, cause) =>
    expect(readConfig(CONFIG.replace(clean, typed), { MODEL: 'local/m' })).rejects.toThrow(`c.yaml${cause}`),
  )

  test.each([
    ['Dites «\u00a0bonjour\u00a0», or “hi”.', 'Dites «\u00a0bonjour\u00a0», or “hi”.'],
    ['"\u00a0“hi”"', '\u00a0“hi”'],
    ['|\n      “hi”\u00a0', '“hi”\u00a0\n'],
  ])('keeps the instructions %j as they are written', async (written, meant) => {
    const { agents } = await readConfig(CONFIG.replace('|\n      Sé breve.', written))
    expect(agents.helper.instructions).toBe(meant)
  })

  test('with any one space swapped for a lookalike keeps its rules, or names the character', async () => {
    const { tools, model } = (await readConfig(CONFIG)).agents.helper
    const spaces = [...CONFIG.matchAll(/ /g)].map(({ index }) => index)
    await holds(
      fc.asyncProperty(fc.constantFrom(...spaces), fc.constantFrom(...'\u00a0\u2003\u3000'), (at, space) =>
        readConfig(CONFIG.slice(0, at) + space + CONFIG.slice(at + 1)).then(
          ({ agents }) => void expect(agents.helper).toMatchObject({ tools, model }),
          ({ message }) => void expect(message).toMatch(/space \(U\+/),
        ),
      ),
      100,
    )
  })

  test('with any slip loads, or is refused with a line', () =>
    holds(
      fc.asyncProperty(
        fc.nat(CONFIG.length),
        fc.nat(8),
        textWith(...':-#&*![]{}"|\n\t ', '${'),
        (at, lost, typed) =>
          readConfig(CONFIG.slice(0, at) + typed + CONFIG.slice(at + lost)).then(
            ({ agents }) => void expect(agents).not.toEqual({}),
            (error) =>
              void expect(error).toMatchObject({
                name: 'SetupError',
                message: expect.stringMatching(/c\.yaml:\d+:/),
              }),
          ),
      ),
      100,
    ))

  test('takes any variable as text, and any text with its "${" doubled', () =>
    holds(
      fc.asyncProperty(
        textWith('${X}', '$&', '"', '\n', ': '),
        fc.stringMatching(/^(\$\{|[X}{ a])*$/),
        async (X, text) => {
          const written = JSON.stringify(`<\${X}|${text.split('${').join('$${')}>`)
          const { agents } = await readConfig(
            CONFIG.replace('|\n      Sé breve.', () => written),
            { X },
          )
          expect(agents.helper.instructions).toBe(`<${X}|${text}>`)
        },
      ),
      50,
    ))

  test.each(['Turnkeep.yaml', 'turnkeep.YML', 'turnkeep.yaml.txt', 'turnkeep.json'])(
    'that is saved as %s does not leave the demo to run',
    async (name) => {
      workIn(saved(name, CONFIG))
      await expect(loadConfig(undefined, {})).rejects.toThrow(`${name} is not read by itself`)
    },
  )
})

describe('a .env', () => {
  test('gives a vendor’s key to a server with no config, also at a reload', async () => {
    workIn(saved('.env', 'ANTHROPIC_API_KEY=sk-local\n'))
    expect((await loadConfig(undefined, {})).config.providers).toMatchObject({
      anthropic: { apiKey: 'sk-local' },
    })
  })

  test.each([
    ['set KEY=hunter2', 'This line is skipped, as it is not NAME=value'],
    ['$env:KEY="hunter2"', 'This line is skipped, as it is not NAME=value'],
    ['\u200bKEY=hunter2', 'This line is skipped, as its name holds an invisible'],
    ['KEY=“hunter2”', 'The curly quotes are part of the value of KEY'],
    ['KEY="hunter2', 'The quote is part of the value of KEY'],
    ['KEY=hunter2#1', 'The value of KEY ends at its "#"'],
    ['openai_api_key=hunter2', 'openai_api_key has no effect in this letter case: write OPENAI_API_KEY'],
    ['Turnkeep_Token=hunter2', 'Turnkeep_Token has no effect in this letter case'],
  ])('with %s names the line and the cause, and not the value', (line, cause) => {
    const slips = findDotEnvWarnings('.env', `${DOT_ENV}${line}\n`)
    expect(slips).toEqual([expect.stringContaining(`.env:4: ${cause}`)])
    expect(slips[0]).not.toContain('hunter2')
  })

  test('that is well formed gets no remark, however it is spaced and quoted', () => {
    const value = fc.oneof(
      fc.stringMatching(/^[\w:/=.-]*$/),
      fc.stringMatching(/^"[\w#= \n]*"$/),
      fc.stringMatching(/^'[\w#=" ]*'$/),
    )
    const [start, equals, end] = [
      ['', ' ', 'export '],
      ['=', ' = '],
      ['', ' ', ' # a#b', '\n', '\n# note'],
    ].map((each) => fc.constantFrom(...each))
    holds(
      fc.property(fc.array(fc.tuple(start, equals, value, end)), (lines) => {
        const text = lines
          .map(([start, ...rest], index) => `${start}name_${index}${rest.join('')}\n`)
          .join('')
        expect(findDotEnvWarnings('.env', text)).toEqual([])
      }),
    )
  })
})

describe('a skill', () => {
  test.each([
    ['name:', 'Name:'],
    ['description:', 'DESCRIPTION:'],
    ['name: ', 'name:'],
    ['name: ', 'name :\u00a0'],
  ])('reads the same with %j as %j', async (clean, typed) =>
    expect(await readSkill(SKILL.replace(clean, typed))).toEqual(await readSkill(SKILL)),
  )

  test('takes any line of prose as its description', () => {
    const prose = fc
      .array(fc.stringMatching(/^[\w:#"'*&!%@,[\]{}é\\-]+$/))
      .map((words) => ['Use', ...words].join(' '))
    holds(
      fc.property(prose, (description) => {
        expect(parseFrontMatter('f', `---\ndescription: ${description}\nname: n\n---\n`)).toEqual({
          name: 'n',
          description,
        })
      }),
    )
  })

  test('with any head has a description, or is refused by its name', () =>
    holds(
      fc.property(textWith('\ndescription: ', '\nname: ', '\n---\n', '\n ', ...'"[|*&!'), (head) => {
        try {
          return parseFrontMatter('f', `---\n${head}\n---\n`).description !== ''
        } catch (error) {
          return error instanceof SetupError && error.message.startsWith('f:')
        }
      }),
    ))
})
