/** Finds the secrets in a config, in whichever section they are. */
import type { Config } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { currentProxySettings } from '../network/proxies.ts'

const SECRET_NAME = /key|token|secret|pass|credential|auth|cookie|signature/i
/** A shorter value occurs in ordinary text by chance, and the masks there would reveal what it is. */
const MIN_SECRET_CHARS = 6
/** Config keys whose values are names, prose and schemas, and never secrets. */
const PUBLIC_KEYS = new Set([
  'agents',
  'input',
  'bind',
  'sensitive',
  'description',
  'tokenUrl',
  'authorizeUrl',
])

function secretsInUrl(text: string): string[] {
  if (!/^[\w+.-]+:\/\//.test(text) || !URL.canParse(text)) return []
  const { password, searchParams } = new URL(text)
  const query = [...searchParams].filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value)
  return [password, new URLSearchParams(`p=${password.replaceAll('+', '%2B')}`).get('p') ?? '', ...query]
}

/**
 * A value is a secret if its key or its variable sounds like one, if it came from a variable into a header
 * or a server's environment, or if it is the password in a URL, the proxy's included.
 */
export function findSecrets(
  config: Config,
  variables: Readonly<Record<string, string>>,
  others: readonly string[],
): string[] {
  const fromVariables = Object.values(variables)
  function secretsIn(value: unknown, key: string, parent: string): string[] {
    if (typeof value === 'string') {
      const passedVariables =
        parent === 'headers' || parent === 'env' ? fromVariables.filter((part) => value.includes(part)) : []
      // In "Bearer abc", the second word is a secret by itself.
      const named = SECRET_NAME.test(key) ? [value, value.replace(/^\w+ +/, '')] : []
      // An argument may hold its own name: "--token=abc", "TOKEN=abc" or "Authorization: abc".
      const [, name = '', rest] = (parent === 'args' && /^([\w-]+)(?:=|: +)(.+)$/s.exec(value)) || []
      return [
        ...named,
        ...passedVariables,
        ...secretsInUrl(value),
        ...(rest ? secretsIn(rest, name, parent) : []),
      ]
    }
    if (Array.isArray(value))
      return value.flatMap((item, index) => secretsIn(item, flagOf(value[index - 1]) || key, key))
    if (!Predicate.isObject(value)) return []
    const isPublic = (name: string): boolean =>
      PUBLIC_KEYS.has(name) && !['headers', 'env'].includes(key) && parent !== 'root'
    return Object.entries(value).flatMap(([name, item]) => (isPublic(name) ? [] : secretsIn(item, name, key)))
  }
  const flagOf = (argument: unknown): string =>
    typeof argument === 'string' && /^--[\w-]+$/.test(argument) ? argument : ''

  const named = Object.entries(variables).filter(([name]) => SECRET_NAME.test(name))
  const given = others.flatMap((other) => (other.includes('://') ? secretsInUrl(other) : [other]))
  const all = [
    ...secretsIn(config, 'root', ''),
    ...fromVariables.flatMap(secretsInUrl),
    ...named.map(([, value]) => value),
    ...given,
    ...(currentProxySettings()?.secrets ?? []),
  ]
  return [...new Set(all)].filter((secret) => secret.length >= MIN_SECRET_CHARS)
}
