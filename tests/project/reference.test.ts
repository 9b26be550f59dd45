import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { commands } from '../../scripts/reference/commands.ts'
import { configKeys, written } from '../../scripts/reference/config-keys.ts'
import { referencePage } from '../../scripts/reference/page.ts'
import { pinnedNames, publicNames } from '../../scripts/reference/public-names.ts'
import { examplePages, manualPages } from '../rig/manual.ts'

const read = (path: string) => readFileSync(path, 'utf8')
const without = (names: string[], others: string[]) => {
  const known = new Set(others)
  return names.filter((name) => !known.has(name))
}
const pages = without(manualPages, ['docs/reference.md'])
// tests/api/operations.test.ts asks a server for the routes.
const pinned = pinnedNames().filter((name) => !name.startsWith('route '))
const names = publicNames()

test('no public name has gone', () => expect(without(pinned, names)).toEqual([]))

test('each new public name is pinned, by npm run docs', () => expect(without(names, pinned)).toEqual([]))

test('the reference is as npm run docs writes it', () => {
  const lines = (text: string) => text.replace(/ +/g, ' ').replace(/-{3,}/g, '-').split('\n')
  expect(lines(read('docs/reference.md'))).toEqual(lines(referencePage()))
})

test('each key in a page’s table exists, and has the default that is stated', () => {
  const keys = configKeys()
  const rows = without(pages, ['docs/guides/skills.md']).flatMap((page) =>
    (read(page).match(/^\| (Key|Setting) +\| Default.*\n(\|.*\n)+/gm) ?? []).flatMap((table) =>
      table.trim().split('\n').slice(2),
    ),
  )
  const wrong = rows.filter((row) => {
    const [, named, stated] = row.split('|').map((cell) => cell.trim())
    const value = stated.match(/^`([^`]*)`$/)?.[1]
    return [...named.matchAll(/`(.*?)(\.\*)?`/g)].some(([, name]) => {
      const meant = keys.filter(({ path }) => `.${path}`.endsWith(`.${name}`))
      // A default that depends on something else is not in the schema.
      const fits = (key) => !value || key.default === undefined || written(key.default) === value
      return !meant.some(fits)
    })
  })
  expect(rows.length).toBeGreaterThan(100)
  expect(wrong).toEqual([])
})

test('each command line in the pages names a command and flags that exist', () => {
  const lines = ['README.md', ...pages, ...examplePages].flatMap(
    (page) => read(page).match(/(?<=(^|`|npx )turnkeep )[a-z][^`|#\n]*/gm) ?? [],
  )
  const all = commands()
  const wrong = lines.filter((line) => {
    const [first, second] = line.replace(/[[\]]/g, '').split(' ')
    const isGroup = !all.some(([words]) => words === first)
    const wanted = isGroup && /^[a-z]/.test(second ?? '') ? `${first} ${second}` : first
    const meant = all.filter(([words]) => `${words} `.startsWith(`${wanted} `))
    const flags = meant.flatMap(([, { options }]) => options.map(({ long }) => long))
    return meant.length === 0 || without(line.match(/--[a-z-]+/g) ?? [], [...flags, '--help']).length > 0
  })
  expect(lines.length).toBeGreaterThan(80)
  expect(wrong).toEqual([])
})
