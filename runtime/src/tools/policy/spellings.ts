/**
 * The built-in tools read one path or URL in many spellings: `./a` and `/workspace/a` are `a`, and `HTTP://Host:80/%61`
 * is `http://host/a`. A condition on such an argument must not depend on the spelling that a model picks.
 */
import { unescape as decodePercents } from 'node:querystring'
import type { Comparison, ToolInput } from '@turnkeep/contracts'
import { splitPath } from '../files/confinement.ts'
import { PathProblem } from '../files/failures.ts'
import { compare, type Match } from './comparison.ts'

function plainPath(path: string): string {
  try {
    return splitPath(path).join('/') || '.'
  } catch (error) {
    // The tool refuses such a path.
    if (error instanceof PathProblem) return path
    throw error
  }
}

function plainUrl(text: string): string {
  if (!URL.canParse(text)) return text
  const { protocol, hostname, port, pathname, search } = new URL(text)
  return `${protocol}//${hostname.replace(/\.$/, '')}${port && `:${port}`}${decodePercents(pathname + search)}`
}

/** A pattern such as `https://example.com*` does not say where its host ends, so it cannot be read as a URL. */
const plainUrlPattern = (pattern: string): string =>
  /^[a-z]+:\/\/[^/?]+\//i.test(pattern) || !/[*?]/.test(pattern) ? plainUrl(pattern) : pattern

const FILE_TOOLS = ['file_read', 'file_write', 'file_edit', 'file_list', 'file_search']

/**
 * The comparison again, with the argument and the condition both in their plainest spelling. Undefined for an argument
 * that has only one spelling.
 */
export function comparePlainly(
  tool: string,
  input: ToolInput,
  name: string,
  comparison: Comparison,
): Match | undefined {
  const isPath = name === 'path' && FILE_TOOLS.includes(tool)
  const value = input[name]
  if (typeof value !== 'string' || !(isPath || (name === 'url' && tool === 'web_fetch'))) return undefined
  const plain = <T>(each: T): T | string =>
    typeof each !== 'string' ? each : isPath ? plainPath(each) : plainUrl(each)
  const { eq, ne, in: among, notIn, glob } = comparison
  return compare(plain(value), {
    ...comparison,
    eq: plain(eq),
    ne: plain(ne),
    in: among?.map(plain),
    notIn: notIn?.map(plain),
    glob: glob && (isPath ? plainPath(glob) : plainUrlPattern(glob)),
  })
}
