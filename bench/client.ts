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
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept,
    // A chat completion then continues its user's one conversation. No other route reads this.
    'turnkeep-thread': 'completions',
  }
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

/** The server answered with an error's status. */
export class Refused extends Error {}

async function replyTo(target: Target, user: string, content: string): Promise<string> {
  const response = await complete(target, user, content)
  const answer = await readText(response)
  if (response.statusCode !== 200) throw new Refused(`${response.statusCode} ${answer}`)
  return JSON.parse(answer).choices?.[0].message.content ?? answer
}

export const through =
  (target: Target): Exchange =>
  async (user, content) =>
    assert.equal(await replyTo(target, user, content), `re: ${content}`)

/**
 * Turns in which the model calls the tool, for a target that has run none yet. Each reply has the number of its tool run.
 * No number may come twice or exceed the turns begun, so a run too few or too many fails.
 */
export function throughTool(target: Target): Exchange {
  const runs = new Set<number>()
  let begun = 0
  return async (user, content) => {
    begun++
    const reply = await replyTo(target, user, `order ${content}`)
    const run = Number(reply.split(' ').at(-1))
    assert.equal(reply, `re: ${content}, run ${run}`)
    assert.ok(
      run <= begun && !runs.has(run),
      `The tool did not run once a turn: "${reply}" in ${begun} turns`,
    )
    runs.add(run)
  }
}
