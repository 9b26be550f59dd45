import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import { fitsWildcard, formatDuration, messageOf, ToolRefusal, type ToolResult } from '@turnkeep/contracts'
import { sideThread } from '../side-thread.ts'
import { atFile, inFolder, splitPath, withFile } from './confinement.ts'
import { type Entry, noteOnSkipped, walk } from './listing.ts'
import { isBinary, readWhole } from './reading.ts'

const MAX_MATCHES = 200

/** Runs in a worker thread, so that a slow pattern can be stopped. A long line is cut to the part around the match. */
const MATCHER_SOURCE = String.raw`
  function answer({ pattern, text, most }) {
    const found = []
    for (const [index, line] of text.replace(/\r?\n$/, '').split(/\r?\n/).entries()) {
      const at = line.search(pattern)
      if (at < 0) continue
      const start = line.length > 400 ? Math.max(0, at - 100) : 0
      if (found.push(index + 1 + ': ' + line.slice(start, start + 400)) === most) break
    }
    return found
  }`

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
  cancel: AbortSignal,
): Promise<ToolResult> {
  const [pattern, names] = [compile(query), splitPath(query.path)]
  const isFile =
    names.length > 0 &&
    (await atFile(agentFolder, query.path, async (folder, name) =>
      (await lstat(join(folder.path, name))).isFile(),
    ))
  const deadline = AbortSignal.timeout(timeout)
  const signal = AbortSignal.any([cancel, deadline])
  const thread = sideThread<{ pattern: RegExp; text: string; most: number }, string[]>(MATCHER_SOURCE)
  const matches: string[] = []
  const skipped: string[] = []

  async function searchFile({ folder, name, path }: Omit<Entry, 'kind'>): Promise<void> {
    const bytes = await withFile(folder, name, readWhole).catch(() => void skipped.push(path))
    if (!bytes || isBinary(bytes)) return
    const most = MAX_MATCHES - matches.length
    const found = await thread.ask({ pattern, text: bytes.toString(), most }, signal)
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
    if (!deadline.aborted) throw error
    const advice = `The search was stopped after ${formatDuration(timeout)}. Simplify the pattern or narrow the path.`
    return { isError: true, text: [advice, ...matches].join('\n') }
  } finally {
    await thread.end()
  }
  if (matches.length === MAX_MATCHES) matches.push(`[These are the first ${MAX_MATCHES} matches.]`)
  return { text: [matches.join('\n') || 'No line matches.', ...noteOnSkipped(skipped)].join('\n') }
}
