/** The HTTP API as any program would call it, with no help from the typed client. */
import { randomUUID } from 'node:crypto'

export const SECRET_KEY = 'a-secret-key-for-the-tests-of-turnkeep'
export const SERVER_TOKEN = 'the-server-token-of-the-tests'

export function apiAt(url: string, token: string | null = SERVER_TOKEN) {
  const headers: Record<string, string> = token === null ? {} : { authorization: `Bearer ${token}` }

  async function request(method: string, path: string, body?: unknown, extraHeaders = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { 'content-type': 'application/json', ...headers, ...extraHeaders },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    })
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) }
  }

  /** The body of an answer that must be a success. */
  async function ok(method: string, path: string, body?: unknown) {
    const answer = await request(method, path, body)
    if (answer.status >= 300)
      throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`)
    return answer.body
  }

  const send = (text: string, fields: object = {}) =>
    ok('POST', '/messages', {
      text,
      ...(!('conversationId' in fields) && { thread: randomUUID() }),
      ...fields,
    })
  /** The turn once it has ended or needs someone. */
  const settled = ({ turnId }: { turnId: string }) => ok('GET', `/turns/${turnId}?wait=60`)
  const events = async ({ conversationId }: { conversationId: string }) =>
    (await ok('GET', `/conversations/${conversationId}/events?limit=10000`)).items as {
      seq: number
      type: string
      turnId: string
      // biome-ignore lint/suspicious/noExplicitAny: tests read the data of many types of event
      data: any
    }[]

  return {
    url,
    token,
    headers,
    request,
    ok,
    /** To a new thread, unless `fields` names one. */
    send,
    settled,
    events,
    turn: ({ turnId }: { turnId: string }) => ok('GET', `/turns/${turnId}`),
    ask: async (text: string, fields?: object) => settled(await send(text, fields)),
    replies: async (receipt: { conversationId: string }) =>
      (await events(receipt))
        .filter((event) => event.type === 'message.assistant')
        .map((event) => event.data.text),
    /** The same API under a new token. */
    async as(role: string, fields: object = {}) {
      const minted = await ok('POST', '/tokens', { name: `${role}-${randomUUID()}`, role, ...fields })
      return { ...apiAt(url, minted.token), id: minted.id as string }
    },
  }
}

export type Api = ReturnType<typeof apiAt>
