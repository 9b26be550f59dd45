/**
 * Reads a connection string as libpq, and so psql, does: a URL or `key=value` pairs. The driver's own reader knows
 * neither pairs nor lists of hosts. No error here quotes the text, which holds a password.
 */
import { unescape as percentDecode } from 'node:querystring'
import { SetupError } from '@turnkeep/contracts'

/** By libpq's names. `host`, `hostaddr` and `port` are lists, separated by commas. */
export type Parameters = Record<string, string | undefined>

const SCHEME = /^postgres(ql)?:\/\//
const HOST_AND_PORT = /^(?:\[([^\]]*)\]|([^:]*))(?::(\d*))?$/
const COMMON_PARAMETER = /[?&](?:user|password|host|dbname|options|application_name|ssl\w*)=/
const PAIR = /\s*(\w+)\s*=\s*(?:'((?:\\.|[^\\'])*)'|(?!')((?:\\.|[^\\\s])*))/gsy

const malformed = (): SetupError =>
  new SetupError(
    'The database URL must look like postgres://USER:PASSWORD@HOST:5432/NAME, with special characters in the ' +
      'password percent-encoded, or like "host=HOST user=USER dbname=NAME".',
  )

const areHosts = (text: string): boolean => text.split(',').every((host) => HOST_AND_PORT.test(host))

/** Where the "@" after the password is, or -1. Beyond libpq, a password may hold "@" and "/" without encoding. */
function endOfCredentials(text: string): number {
  const [beforeParameters = ''] = text.split(COMMON_PARAMETER, 1)
  const [authority = '', path = ''] = beforeParameters.split(/\/(.*)/s)
  const [hosts = ''] = authority.slice(authority.lastIndexOf('@') + 1).split('?', 1)
  const hasSlashInPassword =
    authority.includes(':') && path.includes('@') && (/@.*\//s.test(path) || !areHosts(hosts))
  return (hasSlashInPassword ? beforeParameters : authority).lastIndexOf('@')
}

function parseQuery(query: string): Parameters {
  return Object.fromEntries(
    query
      .split('&')
      .filter(Boolean)
      .map((pair) => {
        const [name = '', value = ''] = pair.split(/=(.*)/s)
        // Tools that build URLs write the spaces between a server's options as "+".
        return [percentDecode(name), percentDecode(name === 'options' ? value.replaceAll('+', ' ') : value)]
      }),
  )
}

function parseUrl(text: string): Parameters {
  const at = endOfCredentials(text)
  const [user = '', password = ''] = text.slice(0, Math.max(at, 0)).split(/:(.*)/s)
  const [, hosts = '', dbname = '', query = ''] =
    /^([^/?]*)\/?([^?]*)\??(.*)$/s.exec(text.slice(at + 1)) ?? []
  if (!areHosts(hosts)) throw malformed()
  const servers = hosts.split(',').map((host) => HOST_AND_PORT.exec(host) ?? [])
  const written = {
    user,
    password,
    dbname,
    host: servers.map(([, bracketed, plain]) => bracketed ?? plain).join(),
    port: servers.map(([, , , port]) => port).join(),
  }
  const decoded = Object.entries(written).map(([name, value]) => [name, percentDecode(value)])
  return { ...Object.fromEntries(decoded), ...parseQuery(query) }
}

function parsePairs(text: string): Parameters {
  const pairs = [...text.matchAll(PAIR)]
  if (pairs.length === 0 || pairs.map(([whole]) => whole).join('') !== text) throw malformed()
  return Object.fromEntries(
    pairs.map(([, name, quoted, bare = '']) => [name, (quoted ?? bare).replace(/\\(.)/gs, '$1')]),
  )
}

/** A parameter with an empty value is left out. */
export function parseConnectionString(given: string): Parameters {
  const text = given.trim()
  const parameters = SCHEME.test(text) ? parseUrl(text.replace(SCHEME, '')) : parsePairs(text)
  return Object.fromEntries(Object.entries(parameters).filter(([, value]) => value !== ''))
}
