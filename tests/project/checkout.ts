import { execFile, execFileSync } from 'node:child_process'
import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { scratchFolder } from '../rig/databases.ts'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** The environment of someone's shell: without what npm and the test runner have added, or a key to a real model. */
export const shellEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(?!config_(registry|cache|userconfig)$)|VITEST|TURNKEEP_|GIT_(?!CONFIG)|NODE_ENV$|TEST_TALLY$|\w+_API_KEY$)/.test(
          name,
        ),
    ),
  ),
  PATH: process.env.PATH?.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':'),
}

/** Resolves with the standard output of a command that must succeed. */
export async function run(cwd: string, command: string, ...args: string[]) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env: shellEnv, maxBuffer: 1e8 })).stdout
  } catch (error) {
    throw new Error(`${error}\n${(error as { stdout?: string }).stdout}`)
  }
}

/** The working tree as a new repository, with nothing installed or built. */
export async function freshClone() {
  const clone = scratchFolder()
  const listed = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
  })
  for (const path of String(listed).split('\0')) {
    if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(clone, path))
  }
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false']
  await run(clone, 'git', 'init', '-q')
  await run(clone, 'git', 'add', '.')
  await run(clone, 'git', ...author, 'commit', '-qm', 'The working tree')
  return clone
}
