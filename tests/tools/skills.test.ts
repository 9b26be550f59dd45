import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { findSkills } from '../../runtime/src/tools/skills/catalog.ts'
import { readSkill } from '../../runtime/src/tools/skills/reading.ts'
import { scratchFolder } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import { plan, statusesOf } from '../rig/plans.ts'

const skill = (head: string, body = 'Be kind.') => `---\n${head}\n---\n${body}\n`
const PLAIN = skill('name: refunds\ndescription: Rules for café refunds.')

function folderOf(files: Record<string, string | Buffer>) {
  const folder = scratchFolder()
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}
const find = (files: Record<string, string | Buffer>) => findSkills(folderOf(files), ['.'])

describe('an agent with skills', () => {
  const rig = useNode(eitherDatabase, () => {
    const folder = folderOf({
      'all/refunds/SKILL.md': skill(
        'description: Refund rules.\nallowed-tools: ask_user Bash(git:*)',
        'Thirty days.',
      ),
      'all/refunds/notes/damage.md': 'Ask for a photo.',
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
    expect(system.content).toContain('- refunds: Refund rules.\n- tone: How we write.')
    expect(system.content).not.toContain('Thirty days')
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
  const [found] = await findSkills(folder, ['s'])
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

test.each<[Record<string, string | Buffer>, RegExp]>([
  [{ 'SKILL.md': '# Refunds' }, /SKILL.md: It must start with/],
  [{ 'SKILL.md': skill('name: a') }, /SKILL.md: It needs a line "description:"/],
  [{ 'SKILL.md': skill('description: a\ndescription: b') }, /SKILL.md:3: The front matter is not YAML/],
  [{ 'SKILL.md': Buffer.from(PLAIN, 'latin1') }, /SKILL.md:3: This is not UTF-8/],
  [{ 'a/SKILL.md': PLAIN, 'b/SKILL.md': PLAIN }, /a and .*b are both named "refunds"/],
  [{ 'a/SKILL.md.txt': PLAIN }, /There is no SKILL.md in/],
])('a skill that cannot be read is named with its cause (%#)', async (files, message) => {
  await expect(find(files)).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringMatching(message),
  })
})
