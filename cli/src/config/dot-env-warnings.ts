/** Finds lines that dotenv silently skips or cuts. They are only warnings, as other programs may use the file too. */
import { vendors } from '@turnkeep/contracts'
import { parse } from 'dotenv'

const VENDOR_VARIABLES = new Set<string>(
  Object.values(vendors).flatMap(({ keyVariables, baseUrlVariable }) => [...keyVariables, baseUrlVariable]),
)

/** No warning quotes a value, which may be a secret. */
function warningFor(line: string, variables: Record<string, string>): string | undefined {
  const [name] = Object.keys(parse(line))
  if (name === undefined) {
    return /[^\t\x20-\x7e]/.test(line.split('=', 1)[0] ?? '')
      ? 'This line is skipped, as its name holds an invisible or unusual character. Type it anew.'
      : 'This line is skipped, as it is not NAME=value.'
  }
  const capitals = name.toUpperCase()
  if (name !== capitals && (capitals.startsWith('TURNKEEP_') || VENDOR_VARIABLES.has(capitals)))
    return `${name} has no effect in this letter case: write ${capitals}.`
  if (name === 'NODE_EXTRA_CA_CERTS')
    return `Node reads ${name} before this file, so it has no effect here: set it in the environment.`
  const value = variables[name] ?? ''
  const written = line.slice(line.indexOf(name) + name.length).replace(/^\s*[=:]\s*/, '')
  if (/^[“„”‘’]/.test(written)) return `The curly quotes are part of the value of ${name}: use straight ones.`
  if (/^["']/.test(written) && value.startsWith(written.charAt(0)))
    return `The quote is part of the value of ${name}: close it at the value’s end.`
  if (/^[^\s"'`#][^#]*(?<!\s)#|^[^\s"'`#]#/.test(written))
    return `The value of ${name} ends at its "#": put it in quotes.`
  return undefined
}

/** One warning for each line that dotenv does not read as it looks. */
export function findDotEnvWarnings(file: string, text: string): string[] {
  const variables = parse(text)
  const continuations = Object.values(variables).flatMap((value) => value.split('\n').slice(1))
  const isContinuation = (line: string): boolean =>
    continuations.some((part) => line.startsWith(part) && /^(["'`].*)?$/.test(line.slice(part.length)))
  return text.split('\n').flatMap((line, index) => {
    const warning = !/^\s*(#|$)/.test(line) && !isContinuation(line) && warningFor(line, variables)
    return warning ? [`${file}:${index + 1}: ${warning}`] : []
  })
}
