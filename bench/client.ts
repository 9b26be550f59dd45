/** On node:http, which takes less than `fetch` of the cores that the server needs. */
import assert from 'node:assert/strict'
import { Agent, type IncomingMessage, request } from 'node:http'
import { text as readText } from 'node:stream/consumers'

export interface Target {
  url: string
  token: string
}

/** One message and its whole reply. It throws unless the reply is the right one. */
export type Exchange = (user: string, text: string) => Promise<void>

// Shorter than a server's own, so that no request meets a connection that is being closed.
const agent = new Agent({ keepAlive: true, timeout: 4000 })

export function open(
  { url, token }: Target,
  path: string,
  body?: object,
  accept = '*/*',
): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', accept }
  return new Promise((resolve, reject) => {
    request(url + path, { agent, headers, method: body ? 'POST' : 'GET' }, resolve)
      .on('error', reject)
      .end(JSON.stringify(body))
  })
}

export const complete = (target: Target, user: string, content: string, stream = false) =>
  open(target, '/v1/chat/completions', {
    model: 'helper',
    user,
    stream,
    messages: [{ role: 'user', content }],
  })

export const through =
  (target: Target): Exchange =>
  async (user, content) => {
    const answer = await readText(await complete(target, user, content))
    assert.equal(JSON.parse(answer).choices?.[0].message.content, `re: ${content}`, answer)
  }
