/** Finds the secrets in a config, wherever in it they stand. */
import type { Config } from '@turnkeep/contracts'
import { Predicate } from 'effect'

const SOUNDS_SECRET = /key|token|secret|pass|credential|auth|cookie|signature/i
/** Masking anything shorter would riddle ordinary text, and so give it away. */
const SHORTEST_SECRET = 6
/** The config's own keys that hold names, prose and schemas. */
const PUBLIC_KEYS = new Set(['agents', 'input', 'bind', 'sensitive', 'description'])

function inUrl(text: string): string[] {
  if (!/^[\w+.-]+:\/\//.test(text) || !URL.canParse(text)) return []
  const { password, searchParams } = new URL(text)
  const query = [...searchParams].filter(([name]) => SOUNDS_SECRET.test(name)).map(([, value]) => value)
  return [password, new URLSearchParams(`p=${password.replaceAll('+', '%2B')}`).get('p') ?? '', ...query]
}

/**
 * A value is a secret if its key or its variable sounds like one, if it came from a variable into a header
 * or a server's environment, or if it is the password in a URL.
 */
export function findSecrets(
  config: Config,
  variables: Readonly<Record<string, string>>,
  others: readonly string[],
): string[] {
  const fromVariables = Object.values(variables)
  function within(value: unknown, key: string, parent: string): string[] {
    if (typeof value === 'string') {
      const handedOn =
        parent === 'headers' || parent === 'env' ? fromVariables.filter((part) => value.includes(part)) : []
      // Of "Bearer abc", the second word is a secret by itself.
      const named = SOUNDS_SECRET.test(key) ? [value, value.replace(/^\w+ +/, '')] : []
      // An argument may hold its own name: "--token=abc", "TOKEN=abc" or "Authorization: abc".
      const [, name = '', rest] = (parent === 'args' && /^([\w-]+)(?:=|: +)(.+)$/s.exec(value)) || []
      return [...named, ...handedOn, ...inUrl(value), ...(rest ? within(rest, name, parent) : [])]
    }
    if (Array.isArray(value))
      return value.flatMap((item, index) => within(item, flagOf(value[index - 1]) || key, key))
    if (!Predicate.isObject(value)) return []
    const isPublic = (name: string): boolean =>
      PUBLIC_KEYS.has(name) && !['headers', 'env'].includes(key) && parent !== 'root'
    return Object.entries(value).flatMap(([name, item]) => (isPublic(name) ? [] : within(item, name, key)))
  }
  const flagOf = (argument: unknown): string =>
    typeof argument === 'string' && /^--[\w-]+$/.test(argument) ? argument : ''

  const named = Object.entries(variables).filter(([name]) => SOUNDS_SECRET.test(name))
  const given = others.flatMap((other) => (other.includes('://') ? inUrl(other) : [other]))
  const all = [
    ...within(config, 'root', ''),
    ...fromVariables.flatMap(inUrl),
    ...named.map(([, value]) => value),
    ...given,
  ]
  return [...new Set(all)].filter((secret) => secret.length >= SHORTEST_SECRET)
}
