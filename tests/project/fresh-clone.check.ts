/** One clone, in the order in which a newcomer would use it. */
import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { freshClone, run } from './checkout.ts'
import { startServing } from './serving.ts'

let clone: string
beforeAll(async () => {
  clone = await freshClone()
})

const npm = (script: string) => startServing(clone, 'npm', 'run', script, '--', '--port', '0')

test('npm start installs, builds and serves, and SIGTERM to npm leaves no process', async () => {
  const start = npm('start')
  const url = await start.url()
  expect(url).not.toContain(':7420')
  await start.prints(/npx turnkeep chat/)
  expect(start.output()).toContain('Installing')
  expect(start.output().split('\n').length).toBeLessThan(20)
  expect(await run(clone, 'npx', '--offline', 'turnkeep', 'send', 'hello')).toContain('scripted demo')

  start.child.kill('SIGTERM')
  expect(await start.exitCode()).toBe(0)
  expect(start.signalGroup(0)).toBe(false)
  await start.prints(/Stopped/)
  expect(await run(clone, 'git', 'status', '--short')).toBe('')
})

test('a second start installs nothing, and Ctrl-C leaves no process', async () => {
  const start = npm('start')
  await start.url()
  expect(start.output()).not.toContain('Installing')

  start.signalGroup('SIGINT')
  expect(await start.exitCode()).toBe(0)
  expect(start.signalGroup(0)).toBe(false)
  await start.prints(/Stopped/)
})

test('an example imports the package by its name', async () => {
  mkdirSync(join(clone, 'examples/probe'), { recursive: true })
  const source = "import { defineTool } from 'turnkeep'\nconsole.log(typeof defineTool)"
  writeFileSync(join(clone, 'examples/probe/tool.js'), source)
  expect(await run(clone, 'node', 'examples/probe/tool.js')).toBe('function\n')
})

test('a change in any room invalidates the build', async () => {
  async function hash() {
    const plan = await run(
      clone,
      'env',
      'TURBO_TELEMETRY_DISABLED=1',
      'node_modules/.bin/turbo',
      'run',
      'build',
      '--dry=json',
    )
    return JSON.parse(plan).tasks.find((task: { taskId: string }) => task.taskId === '@turnkeep/cli#build')
      .hash
  }
  const surfaces = readdirSync(join(clone, 'surfaces')).map((name) => `surfaces/${name}`)
  let before = await hash()
  expect(await hash()).toBe(before)
  for (const room of ['contracts', 'db', 'runtime', 'gateway', 'cli', ...surfaces]) {
    appendFileSync(join(clone, room, 'src/index.ts'), '// changed\n')
    const after = await hash()
    expect(after, room).not.toBe(before)
    before = after
  }
})

test('npm run dev serves each change, and outlives one that does not build', async () => {
  const file = join(clone, 'runtime/src/models/providers/demo/provider.ts')
  const source = readFileSync(file, 'utf8')
  /** As editors do: a new file takes the old one's place. */
  const save = (text: string) => {
    writeFileSync(join(clone, 'draft'), text)
    renameSync(join(clone, 'draft'), file)
  }
  const dev = npm('dev')
  await dev.url()

  save('this is not code')
  await dev.prints(/The build failed/)
  save(source.replace('scripted demo', 'edited demo'))
  await dev.url(2)
  expect(await run(clone, 'node', 'dist/turnkeep.js', 'send', 'hello')).toContain('edited demo')

  dev.child.kill('SIGTERM')
  expect(await dev.exitCode()).toBe(0)
  expect(dev.signalGroup(0)).toBe(false)
})
