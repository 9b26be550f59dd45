/**
 * The tools of an MCP server, an OpenAPI document or an executor are named `SOURCE_TOOL`. So `git_*` fits the tools of a source `git_hub` too,
 * but if there is a source `git`, it means that one. Such a rule grants only its own source's tools. It still denies and
 * asks for all that it fits, since that is the safe side.
 */
import type { Config, Policy } from '@turnkeep/contracts'
import { remoteName } from '../executors/source.ts'
import { prefixOf } from '../mcp/names.ts'

/** A disabled server counts, so that disabling one grants nothing new. */
export function sourcePrefixesOf({ mcpServers, openapi, executors, agents }: Config): string[] {
  const servers = Object.keys(mcpServers)
  const executorNames = [
    ...Object.keys(executors),
    ...Object.values(agents).flatMap(({ executorTools }) => executorTools),
  ]
  return [
    ...new Set([
      ...servers.map((name) => prefixOf(name, servers)),
      ...Object.keys(openapi).map((name) => prefixOf(name, [...servers, ...Object.keys(openapi)])),
      ...executorNames.map((name) => remoteName(name, '')),
    ]),
  ]
}

/** The prefixes of the sources whose names only start like that of the source which the pattern means. */
function otherSourcesUnder(pattern: string, prefixes: readonly string[]): string[] {
  const start = /^[^*?]*(?=[*?])/.exec(pattern)?.[0]
  if (start === undefined || !prefixes.includes(start)) return []
  return prefixes.filter((prefix) => prefix !== start && prefix.startsWith(start))
}

/** Whether the pattern means one source, and the tool is another's. */
export function meansOtherSource(pattern: string, tool: string, prefixes: readonly string[] = []): boolean {
  return otherSourcesUnder(pattern, prefixes).some((prefix) => tool.startsWith(prefix))
}

/** A sentence for each source that a granting rule seems to cover, and that no other rule names. */
export function findPassedOverSources({ allow, ask, deny }: Policy, prefixes: readonly string[]): string[] {
  const isNamed = (prefix: string): boolean =>
    [...allow, ...ask, ...deny].some(({ tool }) => tool.startsWith(prefix))
  return [...allow, ...ask].flatMap(({ tool }) =>
    otherSourcesUnder(tool, prefixes)
      .filter((prefix) => !isNamed(prefix))
      .map(
        (prefix) => `${tool} does not grant the tools of ${prefix.slice(0, -1)}. For those, add ${prefix}*.`,
      ),
  )
}
