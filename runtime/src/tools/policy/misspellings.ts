import { fitsWildcard, nearest, type Policy } from '@turnkeep/contracts'

function meantBy(pattern: string, toolNames: readonly string[]): string | undefined {
  if (toolNames.some((name) => fitsWildcard(pattern, name))) return undefined
  if (!/[*?]/.test(pattern)) return nearest(pattern, toolNames)
  return toolNames.find((name) => fitsWildcard(pattern.toLowerCase(), name.toLowerCase()))
}

/**
 * Rules that name no tool but nearly name one. A misspelt `ask` or `deny` guards nothing. It is no config
 * error, because the tool may be on a server that is down.
 */
export function findMisspellings(policy: Policy, toolNames: readonly string[]): string[] {
  return Object.entries(policy).flatMap(([list, rules]) =>
    rules.flatMap(({ tool }) => {
      const meant = meantBy(tool, toolNames)
      return meant === undefined
        ? []
        : [`"${list}" names ${tool}, which no source offers. Did you mean ${meant}?`]
    }),
  )
}
