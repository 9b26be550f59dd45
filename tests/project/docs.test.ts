import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Config, check } from '@turnkeep/contracts'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { manualPages } from '../rig/manual.ts'

const read = (path: string) => readFileSync(path, 'utf8')
const SOURCE_FOLDERS = 'bench cli contracts db docs examples gateway runtime scripts surfaces tests'.split(
  ' ',
)
const filesIn = (folder: string): string[] =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/^(node_modules|dist|\..*)$/.test(name))
    .flatMap((entry) =>
      entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : [`${folder}/${entry.name}`],
    )
const sourceFiles = ['docker-compose.yml', ...SOURCE_FOLDERS.flatMap(filesIn)]
const readmes = sourceFiles.filter((file) => file.endsWith('/README.md') && !file.startsWith('docs/'))
const allPages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...manualPages, ...readmes]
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

function linksIn(page: string) {
  return [...prose(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }))
}

/** What stands in backticks and is a source file, a path from the root, or a folder in a room's README. */
function sourcePathsIn(page: string) {
  const isRoomReadme = readmes.includes(page) && !page.startsWith('examples/')
  const isSourcePath = (text: string) =>
    /\w\.tsx?$/.test(text) ||
    SOURCE_FOLDERS.some((folder) => text.startsWith(`${folder}/`)) ||
    (isRoomReadme && /^\w.*\/$/.test(text))
  const hasPlaceholder = (text: string) => /\bNAME\b/.test(text)
  return [...prose(page).matchAll(/`([\w.][\w./-]*)`/g)]
    .map(([, text]) => text)
    .filter((text) => isSourcePath(text) && !hasPlaceholder(text))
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
  const broken = allPages
    .flatMap(linksIn)
    .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)))
  expect(broken).toEqual([])
})

test('the index links to every page', () => {
  const linked = linksIn('docs/README.md').map(({ target }) => target)
  expect(manualPages.length).toBeGreaterThan(40)
  expect(manualPages.filter((page) => !linked.includes(page))).toEqual(['docs/README.md'])
})

test('every source path that a page names exists', () => {
  const named = allPages.flatMap((page) => sourcePathsIn(page).map((path) => ({ page, path })))
  // A README may name a path from its own folder, or from any folder below it that the text is about.
  const exists = ({ page, path }) =>
    existsSync(path) ||
    (page.endsWith('/guarantees.md') && existsSync(`tests/${path}.test.ts`)) ||
    existsSync(join(dirname(page), path)) ||
    (readmes.includes(page) &&
      sourceFiles.some(
        (file) => file.startsWith(`${dirname(page)}/`) && `${file}/`.includes(`/${join(path, '/')}`),
      ))
  expect(named.length).toBeGreaterThan(100)
  expect(named.filter((mention) => !exists(mention))).toEqual([])
})

test('every page that the source or a message points to exists', () => {
  const named = sourceFiles
    .filter((file) => /\.(tsx?|js|yml|yaml)$/.test(file) && !file.endsWith('.test.ts'))
    .flatMap((file) => [...read(file).matchAll(/\bdocs\/([\w/-]+)\.md|manualPage\('(.*?)'\)/g)])
    .map(([, inComment, inMessage]) => `docs/${inComment ?? inMessage}.md`)
  expect(named.length).toBeGreaterThan(10)
  expect(named.filter((page) => !manualPages.includes(page))).toEqual([])
})

test('the README’s blocks of config, each on top of the last, load', () => {
  const blocks = [...read('README.md').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => parse(block))
  expect(blocks.length).toBeGreaterThan(3)
  for (const count of blocks.keys()) {
    const { mistakes } = check(Config, Object.assign({}, ...blocks.slice(0, count + 1)))
    expect(mistakes).toBeUndefined()
  }
})
