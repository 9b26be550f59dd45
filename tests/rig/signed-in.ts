/** The helpers of `api.ts` that tests of the console's sessions need, sent with a cookie in place of a token. */
import { randomUUID } from 'node:crypto'
import { type Api, apiAt } from './api.ts'
import { signIn, type withCookie } from './cookies.ts'

export function apiOfBrowser(browser: ReturnType<typeof withCookie>) {
  async function ok(method: string, path: string, body?: unknown) {
    const answer = await browser.request(method, path, body)
    if (answer.status >= 300)
      throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`)
    return answer.body
  }
  const send = (text: string, fields: object = {}) =>
    ok('POST', '/messages', { text, thread: randomUUID(), ...fields })
  return {
    ...browser,
    ok,
    send,
    ask: async (text: string, fields?: object) => apiAt(browser.url).settled(await send(text, fields)),
  }
}

/** A browser that has signed in with this API's token. */
export const signedInWith = async ({ url, token }: Pick<Api, 'url' | 'token'>) =>
  apiOfBrowser((await signIn(url, { token })).browser)
