/** The API as the console's pages call it: with a cookie, from the server's own origin. */
import { apiAt } from './api.ts'

export function withCookie(url: string, cookie: string, origin = url) {
  const headers = { cookie, origin }
  return {
    url,
    cookie,
    headers,
    request: (method: string, path: string, body?: unknown, more = {}) =>
      apiAt(url, null).request(method, path, body, { ...headers, ...more }),
  }
}

export async function signIn(url: string, credential: object, headers = {}) {
  const answer = await apiAt(url, null).request('POST', '/session', credential, { origin: url, ...headers })
  const setCookie = answer.headers.get('set-cookie') ?? ''
  return { ...answer, setCookie, browser: withCookie(url, setCookie.split(';')[0]) }
}

export const linkIn = (text: string) => ({ link: /#link=([\w-]+)/.exec(text)?.[1] })
