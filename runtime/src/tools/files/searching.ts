import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import {
  fitsWildcard,
  formatDuration,
  messageOf,
  type ToolContext,
  ToolRefusal,
  type ToolResult,
} from '@turnkeep/contracts'
import { runTask, TaskFailed } from '../../pool/pool.ts'
import { atFile, inFolder, splitPath, withFile } from './confinement.ts'
import { type Entry, noteOnSkipped, walk } from './listing.ts'
import { isBinary, readWhole } from './reading.ts'

const MAX_MATCHES = 200

export interface Search {
  pattern: string
  path: string
  glob?: string | undefined
  ignore_case: boolean
}

function compile({ pattern, ignore_case }: Search): RegExp {
  try {
    return new RegExp(pattern, ignore_case ? 'i' : '')
  } catch (error) {
    throw new ToolRefusal(messageOf(error))
  }
}

function fitsGlob(glob: string, { name, path }: Entry): boolean {
  const pattern = glob.replaceAll('**/', '*')
  return fitsWildcard(pattern, pattern.includes('/') ? path : name)
}

export async function search(
  agentFolder: string,
  query: Search,
  timeout: number,
  call: ToolContext,
): Promise<ToolResult> {
  const [pattern, names] = [compile(query), splitPath(query.path)]
  const isFile =
    names.length > 0 &&
    (await atFile(agentFolder, query.path, async (folder, name) =>
      (await lstat(join(folder.path, name))).isFile(),
    ))
  const deadline = AbortSignal.timeout(timeout)
  const signal = AbortSignal.any([call.signal, deadline])
  const matches: string[] = []
  const skipped: string[] = []

  async function searchFile({ folder, name, path }: Omit<Entry, 'kind'>): Promise<void> {
    const bytes = await withFile(folder, name, readWhole).catch(() => void skipped.push(path))
    if (!bytes || isBinary(bytes)) return
    const most = MAX_MATCHES - matches.length
    const options = { owner: call, deadlineMs: timeout, size: bytes.length, signal }
    const found = await runTask('matchLines', { pattern, text: bytes.toString(), most }, options)
    matches.push(...found.map((line) => `${path}:${line}`))
  }

  const searchFolder = (): Promise<void> =>
    inFolder(agentFolder, names, async (folder) => {
      const how = { recursive: true, signal, onSkip: (path: string) => skipped.push(path) }
      for await (const entry of walk(folder, names, how)) {
        if (entry.kind === 'file' && fitsGlob(query.glob || '*', entry)) await searchFile(entry)
        if (matches.length === MAX_MATCHES) return
      }
    })

  try {
    if (isFile)
      await atFile(agentFolder, query.path, (folder, name) =>
        searchFile({ folder, name, path: names.join('/') }),
      )
    else await searchFolder()
  } catch (error) {
    if (!deadline.aborted && !(error instanceof TaskFailed)) throw error
    const why = deadline.aborted ? `after ${formatDuration(timeout)}` : `because ${messageOf(error)}`
    const advice = `The search was stopped ${why}. Simplify the pattern or narrow the path.`
    return { isError: true, text: [advice, ...matches].join('\n') }
  }
  if (matches.length === MAX_MATCHES) matches.push(`[These are the first ${MAX_MATCHES} matches.]`)
  return { text: [matches.join('\n') || 'No line matches.', ...noteOnSkipped(skipped)].join('\n') }
}
