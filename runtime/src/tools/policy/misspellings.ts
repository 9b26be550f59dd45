import { fitsWildcard, nearest, type Policy } from '@turnkeep/contracts'

function intendedTool(pattern: string, toolNames: readonly string[]): string | undefined {
  if (toolNames.some((name) => fitsWildcard(pattern, name))) return undefined
  if (!/[*?]/.test(pattern)) return nearest(pattern, toolNames)
  return toolNames.find((name) => fitsWildcard(pattern.toLowerCase(), name.toLowerCase()))
}

/**
 * Finds rules whose tool does not exist, but has nearly the name of a tool that does. A misspelt `ask` or `deny` rule
 * guards nothing. This is a warning and not a config error, because the tool may be on a server that is down.
 */
export function findMisspellings(policy: Policy, toolNames: readonly string[]): string[] {
  return Object.entries(policy).flatMap(([list, rules]) =>
    rules.flatMap(({ tool }) => {
      const meant = intendedTool(tool, toolNames)
      return meant === undefined
        ? []
        : [`"${list}" names ${tool}, which no source offers. Did you mean ${meant}?`]
    }),
  )
}
