import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Config, check } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { examplePages, manualPages } from '../rig/manual.ts'

const read = (path: string) => readFileSync(path, 'utf8')
const prose = (page: string) => read(page).replace(/```.*?```/gs, '')

function anchorsOf(page: string) {
  const headings = [...prose(page).matchAll(/^#+ (.*)/gm)]
  return headings.map(([, text]) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

test('every guarantee names a test that exists', () => {
  const cited = [...read('docs/concepts/guarantees.md').matchAll(/^ {2}- `(.*?)`: "(.*)"$/gm)]
  const exists = (path: string, words: string) => existsSync(path) && read(path).includes(words)
  expect(cited.length).toBeGreaterThan(50)
  expect(
    cited.filter(([, file, words]) => !exists(`tests/${file}.test.ts`, words)).map(([line]) => line),
  ).toEqual([])
})

test('every link between pages leads somewhere', () => {
  const broken = ['README.md', 'CONTRIBUTING.md', ...manualPages, ...examplePages].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page}: ${link}`]
    }),
  )
  expect(broken).toEqual([])
})

test('the README links to every page', () => {
  expect(manualPages.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([])
})

test('the README’s blocks of config, each on top of the last, load', () => {
  const blocks = [...read('README.md').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => parse(block))
  expect(blocks.length).toBeGreaterThan(3)
  for (const count of blocks.keys()) {
    const { mistakes } = check(Config, Object.assign({}, ...blocks.slice(0, count + 1)))
    expect(mistakes).toBeUndefined()
  }
})
