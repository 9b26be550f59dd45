import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { fromParts } from '../../cli/src/doctor/finding.ts'
import { findSkills } from '../../runtime/src/tools/skills/catalog.ts'
import { readSkill } from '../../runtime/src/tools/skills/reading.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan, statusesOf } from '../rig/plans.ts'
import { until } from '../rig/until.ts'

const skill = (head: string, body = 'Be kind.') => `---\n${head}\n---\n${body}\n`
const PLAIN = skill('name: refunds\ndescription: Rules for café refunds.')
const WORDY = 'w'.repeat(1068)

function folderOf(files: Record<string, string | Buffer>) {
  const folder = scratchFolder()
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}
const find = (files: Record<string, string | Buffer>, report = expect.unreachable) =>
  findSkills(folderOf(files), ['.'], report)

describe('an agent with skills', () => {
  const rig = useNode(eitherDatabase, () => {
    const folder = folderOf({
      'all/refunds/SKILL.md': skill(
        'description: Refund rules.\nallowed-tools: ask_user Bash(git:*)',
        'Thirty days.',
      ),
      'all/refunds/notes/damage.md': 'Ask for a photo.',
      'all/broken/SKILL.md': '# No front matter',
      'all/wordy/SKILL.md': skill(`description: ${WORDY}`),
      'all/README.md': 'Not a skill.',
      'tone/SKILL.md': skill('name: tone\ndescription: How we write.'),
    })
    const skills = [join(folder, 'all'), join(folder, 'tone')]
    return {
      agents: {
        helper: { skills },
        other: { skills: skills[1] },
        denied: { skills, tools: { deny: ['skill_read'] } },
      },
    }
  })

  test('is told their names and descriptions, and reads the rest on demand', async () => {
    const message = plan(rig.model, [
      ['skill_read', { name: 'refunds' }],
      ['skill_read', { name: 'refunds', path: 'notes/damage.md' }],
    ])
    expect((await rig.api.ask(message)).reply).toMatch(
      /Thirty days\.\n\nOther files.*: notes\/damage.md\nAsk for a photo\.$/,
    )
    const [system] = rig.model.callsWith(message)[0].body.messages
    expect(system.content).toContain(`- refunds: Refund rules.\n- wordy: ${WORDY}\n- tone: How we write.`)
    expect(system.content).not.toContain('Thirty days')
  })

  test('has its bad skills reported in the log, an alert and the doctor’s findings, and to no user', async () => {
    const problems = [
      expect.stringMatching(/broken.SKILL.md: It must start with .* The skill is left out\.$/),
      expect.stringMatching(/wordy.SKILL.md: The description has 1068 characters.* It is used whole\.$/),
    ]
    const warnings = rig.logs
      .map((line) => JSON.parse(line).msg)
      .filter((text) => text.startsWith('agents.helper.skills'))
    expect(warnings).toEqual(problems)
    await until('there is an alert', async () =>
      (await rig.api.ok('GET', '/alerts')).items.some(({ target }) => target === 'agents.helper.skills'),
    )
    const findings = await until('the runtime has reported', async () => {
      const found = fromParts(await rig.api.ok('GET', '/capabilities')).filter(
        ({ subject }) => subject === 'helper',
      )
      return found.length > 0 && found
    })
    expect(findings).toMatchObject(problems.map((detail) => ({ check: 'skill', status: 'warn', detail })))
    expect(JSON.stringify(await (await rig.api.as('app')).ok('GET', '/capabilities'))).not.toContain(
      'SKILL.md',
    )
  })

  test('gains no tool from a skill’s front matter', async () => {
    const message = plan(
      rig.model,
      [['skill_read', { name: 'refunds' }]],
      [['ask_user', { question: 'May I?' }]],
    )
    const receipt = await rig.api.send(message)
    await rig.api.settled(receipt)
    expect(await statusesOf(rig.api, receipt)).toEqual(['succeeded', 'denied'])
  })

  test.each([
    ['other', 'No skill is named "refunds"'],
    ['denied', 'Denied'],
  ])('reads no skill of another agent’s, and none against a deny (%s)', async (agent, told) => {
    const message = plan(rig.model, [['skill_read', { name: 'refunds' }]])
    expect((await rig.api.ask(message, { agent })).reply).toContain(told)
  })
})

test('nothing outside a skill’s folder, hidden or private is read or listed', async () => {
  const folder = folderOf({
    's/SKILL.md': PLAIN,
    's/a.md': 'in',
    's/.env': 'x',
    's/data/token': 'x',
    's2/out.md': 'x',
  })
  const links = {
    out: '../s2/out.md',
    door: '../s2',
    env: '.env',
    loop: '.',
    gone: 'nowhere',
    'same.md': 'a.md',
  }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, 's', name))
  const [found] = await findSkills(folder, ['s'], expect.unreachable)
  const read = (path: string) => readSkill(found, path, [join(folder, 's/data')])
  expect(await read('same.md')).toEqual({ text: 'in' })
  for (const path of [
    '../s2/out.md',
    join(folder, 's2/out.md'),
    'out',
    'door/out.md',
    '.env',
    'env',
    'data/token',
    'gone',
    'a\0',
  ]) {
    await expect(read(path)).rejects.toThrow(/has no file .* Its files are: SKILL.md, a.md, same.md$/)
  }
})

test.each<[string, string, string | Buffer]>([
  ['a byte order mark and CRLF', 'SKILL.md', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
  ['UTF-16', 'SKILL.md', Buffer.from(`\ufeff${PLAIN}`, 'utf16le')],
  ['a name in lower case', 'skill.md', PLAIN],
  ['blank lines and spaces around the fences', 'Skill.MD', `\n${PLAIN.replaceAll('---', '--- ')}`],
])('a SKILL.md with %s reads like any other', async (_, name, content) => {
  const [found] = await find({ [name]: content })
  expect(found).toMatchObject({ name: 'refunds', description: 'Rules for café refunds.' })
  expect((await readSkill(found, undefined, [])).text).toMatch(/refunds\.\n--- ?\nBe kind\.\n$/)
})

test.each([
  ['Use when: a refund, as in ticket #12', 'Use when: a refund, as in ticket #12'],
  ['Use when:\n  asked: twice', 'Use when: asked: twice'],
  ['"Quoted: yes"', 'Quoted: yes'],
  ['>\n  Folded: one\n  two', 'Folded: one two'],
])('the description %j is read whole', async (written, description) => {
  expect(await find({ 'SKILL.md': skill(`description: ${written}\nname: 2024`) })).toMatchObject([
    { name: '2024', description },
  ])
})

test.each<[string | Buffer, RegExp]>([
  ['# Refunds', /SKILL.md: It must start with/],
  [skill('name: a'), /SKILL.md: It needs a line "description:"/],
  [skill('description: a\ndescription: b'), /SKILL.md:3: The front matter is not YAML/],
  [Buffer.from(PLAIN, 'latin1'), /SKILL.md:3: This is not UTF-8/],
  [PLAIN, /a and .*b are both named "refunds"/],
])(
  'a skill that cannot be read is named with its cause, and stops no other (%#)',
  async (content, message) => {
    const problems: string[] = []
    const files = { 'a/SKILL.md': PLAIN, 'b/SKILL.md': content, 'c/SKILL.md': skill('description: c') }
    const found = await find(files, (problem) => problems.push(problem))
    expect([found.map(({ name }) => name), problems]).toEqual([
      ['refunds', 'c'],
      [expect.stringMatching(message)],
    ])
  },
)

test('a link that leads nowhere stops no skill, and an endless description is cut', async () => {
  const folder = folderOf({ 'b/SKILL.md': skill(`description: ${'w'.repeat(50_000)}`) })
  symlinkSync('nowhere', join(folder, 'a'))
  const problems: string[] = []
  const [{ description }] = await findSkills(folder, ['.'], (problem) => problems.push(problem))
  expect(description).toHaveLength(4096)
  expect(problems).toEqual([expect.stringContaining('Cannot read'), expect.stringContaining('first 4096')])
})

test('a folder with no skill at all is a mistake in the config', async () => {
  await expect(find({ 'a/SKILL.md.txt': PLAIN })).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringContaining('There is no SKILL.md in'),
  })
})
