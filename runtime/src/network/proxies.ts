/** Which proxy a URL is reached through, by `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. Nothing here opens a socket. */
import { unescape as percentDecode } from 'node:querystring'
import { isSecure, parseNoProxy } from './no-proxy.ts'

export type Variables = Readonly<Record<string, string | undefined>>

export interface ProxyServer {
  /** The variable that names it, for messages. */
  variable: string
  /** It has no credentials, so it may be shown. Undefined if the variable holds no http:// or https:// address. */
  url: URL | undefined
  /** The credentials, for each request to the proxy. */
  headers: Record<string, string>
}

export interface ProxySettings {
  proxyFor(url: URL): ProxyServer | undefined
  /** The variables that these settings came from, in both letter cases, since programs differ in which they read. */
  variables: Record<string, string>
  /** The passwords, in each form in which they are written or sent. */
  secrets: string[]
}

/** As in curl, the name in lower case wins. An empty variable counts as unset. */
function read(variables: Variables, name: string): { variable: string; value: string } | undefined {
  return [name.toLowerCase(), name]
    .map((variable) => ({ variable, value: variables[variable]?.trim() ?? '' }))
    .find(({ value }) => value !== '')
}

/** The credentials end at the last "@", so a password works whether or not it is percent-encoded. */
function parseProxy(variable: string, value: string): { server: ProxyServer; secrets: string[] } {
  const [, scheme = 'http://', credentials, address = ''] = /^(\w+:\/\/)?(?:(.*)@)?(.*)$/s.exec(value) ?? []
  const isUsable = /^https?:/i.test(scheme) && URL.canParse(scheme + address)
  const url = isUsable ? new URL(new URL(scheme + address).origin) : undefined
  if (!credentials) return { server: { variable, url, headers: {} }, secrets: [] }
  const [user = '', password = ''] = credentials.split(/:(.*)/s)
  const basic = Buffer.from(`${percentDecode(user)}:${percentDecode(password)}`).toString('base64')
  return {
    server: { variable, url, headers: { 'proxy-authorization': `Basic ${basic}` } },
    secrets: [password, percentDecode(password), basic],
  }
}

/** Undefined if the variables name no proxy. */
export function readProxySettings(variables: Variables): ProxySettings | undefined {
  const given = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].map((name) => read(variables, name))
  const [secure, plain] = given.slice(0, 2).map((each) => each && parseProxy(each.variable, each.value))
  if (!secure && !plain) return undefined
  const isDirect = parseNoProxy(given[2]?.value ?? '')
  return {
    proxyFor: (url) => (isDirect(url) ? undefined : (isSecure(url) ? secure : plain)?.server),
    variables: Object.fromEntries(
      given
        .filter((each) => each !== undefined)
        .flatMap(({ variable, value }) => [
          [variable.toUpperCase(), value],
          [variable.toLowerCase(), value],
        ]),
    ),
    secrets: [...(secure?.secrets ?? []), ...(plain?.secrets ?? [])],
  }
}

/** A process has one way out, as it has one `fetch`. Of the nodes that share a process, the latest decides. */
export const settingsInUse: ProxySettings[] = []

export const currentProxySettings = (): ProxySettings | undefined => settingsInUse.at(-1)

/** Undefined if the URL is reached directly. */
export const proxyFor = (url: URL): ProxyServer | undefined => currentProxySettings()?.proxyFor(url)
