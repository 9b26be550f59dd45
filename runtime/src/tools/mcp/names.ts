/** Names an MCP tool `SERVER_TOOL`. No name depends on which servers are up, or on the order of any list. */
import { createHash } from 'node:crypto'
import { fitsWildcard, type Policy } from '@turnkeep/contracts'

const MAX_NAME_CHARS = 64
const MAX_SERVER_CHARS = 32

export interface Namespace {
  /** Ends in `_`. */
  prefix: string
  /** Other servers' prefixes that start with this one, as `git_hub_` does with `git_`. */
  longerPrefixes: string[]
}

const sanitise = (text: string): string => text.replace(/[^\w-]+/g, '_')
const shortHash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8)

export function prefixOf(server: string, servers: readonly string[]): string {
  const plain = (name: string): string =>
    sanitise(name)
      .replace(/^(?=[\d-])/, '_')
      .slice(0, MAX_SERVER_CHARS)
  const own = plain(server)
  const needsHash = own !== server && servers.some((other) => other !== server && plain(other) === own)
  return needsHash ? `${own}-${shortHash(server)}_` : `${own}_`
}

export function namespaceOf(server: string, servers: readonly string[]): Namespace {
  const prefix = prefixOf(server, servers)
  const all = servers.map((name) => prefixOf(name, servers))
  return { prefix, longerPrefixes: all.filter((other) => other !== prefix && other.startsWith(prefix)) }
}

const countsCache = new WeakMap<readonly string[], Map<string, number>>()

/** For each sanitised name, how many of `names` have it. */
function countsOf(names: readonly string[]): Map<string, number> {
  const known = countsCache.get(names)
  if (known) return known
  const counts = new Map<string, number>()
  for (const name of [...new Set(names)].map(sanitise)) counts.set(name, (counts.get(name) ?? 0) + 1)
  countsCache.set(names, counts)
  return counts
}

/**
 * `siblings` are the names of all tools on the same server. If `a.b` and `a_b` both exist, `a_b` keeps its name and
 * `a.b` gets a hash as a suffix.
 */
export function nameOf(
  { prefix, longerPrefixes }: Namespace,
  tool: string,
  siblings: readonly string[],
): string {
  const own = sanitise(tool)
  const name = prefix + own
  // The tool `hub_push` of the server `git` must not match a rule for `git_hub_*`, which means another server.
  if (longerPrefixes.some((other) => name.startsWith(other)))
    return `${prefix}${shortHash(tool)}_${own}`.slice(0, MAX_NAME_CHARS)
  const needsHash = own !== tool && (countsOf(siblings).get(own) ?? 0) > 1
  if (!needsHash && name.length <= MAX_NAME_CHARS) return name
  const suffix = `_${shortHash(tool)}`
  return name.slice(0, MAX_NAME_CHARS - suffix.length) + suffix
}

export const connectToolName = ({ prefix }: Namespace): string => `${prefix}connect`

export function isInNamespace({ prefix, longerPrefixes }: Namespace, name: string): boolean {
  return name.startsWith(prefix) && !longerPrefixes.some((other) => name.startsWith(other))
}

/** Whether the pattern fits some name that starts with `prefix`. */
export function mayFit(pattern: string, prefix: string): boolean {
  return [...pattern].some((_, index) => fitsWildcard(pattern.slice(0, index + 1), prefix))
}

/** Whether some rule could grant a tool whose name starts with `prefix`. */
export function mayGrant({ allow, ask }: Policy, prefix: string): boolean {
  return [...allow, ...ask].some(({ tool }) => mayFit(tool, prefix))
}
