/** A tool is `SERVER_TOOL`. No name depends on which servers are up, or on the order of any list. */
import { createHash } from 'node:crypto'
import { fitsWildcard, type Policy } from '@turnkeep/contracts'

const LONGEST_NAME = 64
const LONGEST_SERVER = 32

export interface Namespace {
  /** Ends in `_`. */
  prefix: string
  /** Other servers' prefixes that start with this one, as `git_hub_` does with `git_`. */
  inner: string[]
}

const legal = (text: string): string => text.replace(/[^\w-]+/g, '_')
const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8)

function prefixOf(server: string, servers: readonly string[]): string {
  const plain = (name: string): string =>
    legal(name)
      .replace(/^(?=[\d-])/, '_')
      .slice(0, LONGEST_SERVER)
  const own = plain(server)
  const yields = own !== server && servers.some((other) => other !== server && plain(other) === own)
  return yields ? `${own}-${digest(server)}_` : `${own}_`
}

export function namespaceOf(server: string, servers: readonly string[]): Namespace {
  const prefix = prefixOf(server, servers)
  const all = servers.map((name) => prefixOf(name, servers))
  return { prefix, inner: all.filter((other) => other !== prefix && other.startsWith(prefix)) }
}

/** `siblings` are all the names on the tool's server. Of two that clash, one that needed no change stays. */
export function nameOf({ prefix, inner }: Namespace, tool: string, siblings: readonly string[]): string {
  const own = legal(tool)
  const name = prefix + own
  // A rule for the other server must not cover this one's tool.
  if (inner.some((other) => name.startsWith(other)))
    return `${prefix}${digest(tool)}_${own}`.slice(0, LONGEST_NAME)
  const yields = own !== tool && siblings.some((other) => other !== tool && legal(other) === own)
  if (!yields && name.length <= LONGEST_NAME) return name
  const suffix = `_${digest(tool)}`
  return name.slice(0, LONGEST_NAME - suffix.length) + suffix
}

/** Whether some rule could grant a tool whose name starts with `prefix`. */
export function mayGrant({ allow, ask }: Policy, prefix: string): boolean {
  return [...allow, ...ask].some(({ tool }) =>
    [...tool].some((_, index) => fitsWildcard(tool.slice(0, index + 1), prefix)),
  )
}
