/**
 * A chat platform on loopback, and the config of a surface that posts to it. It stores whatever it accepts,
 * twice if it is sent twice. A line of `---` in a reply starts a new part.
 */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import type { Post } from '@turnkeep/contracts'
import { until } from './until.ts'

export interface PostRequest {
  post: Post
  /** Stores the post and leaves the request open. */
  store(): void
  accept(): void
  /** 5xx leaves the sender in doubt; 4xx is a refusal, for good unless it has `retryAfter` seconds. */
  fail(status: number, reason?: string, retryAfter?: number): void
}

export async function startTestSurface() {
  const posts: (Post & { id: string })[] = []
  const calls: { call: 'send' | 'find'; key: string; at: number }[] = []
  const scripts = new Map<string | undefined, (request: PostRequest) => void>()
  const unsearchable = new Set<string>()
  const server = createServer(async (incoming, response) => {
    if (incoming.method === 'GET') {
      const key = incoming.url?.split('/').at(-1) ?? ''
      calls.push({ call: 'find', key, at: Date.now() })
      if (unsearchable.has(key)) return void response.writeHead(503).end('Search is down.')
      const found = posts.find((post) => post.key === key)
      return void response.writeHead(found ? 200 : 404).end(found?.id)
    }
    const post = (await json(incoming)) as Post
    const id = `post-${calls.push({ call: 'send', key: post.key, at: Date.now() })}`
    const request: PostRequest = {
      post,
      store: () => void posts.push({ ...post, id }),
      accept() {
        request.store()
        response.end(id)
      },
      fail: (status, reason = 'No.', retryAfter) =>
        void response
          .writeHead(status, retryAfter === undefined ? {} : { 'retry-after': retryAfter })
          .end(reason),
    }
    const script = scripts.get(post.address) ?? request.accept
    script(request)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`

  const postsAt = (address: string) => posts.filter((post) => post.address === address)
  /** Answers every post to this address. */
  const script = (address: string, answer: (request: PostRequest) => void) =>
    void scripts.set(address, answer)

  return {
    /** An entry for the config's `surfaces`. */
    config: (settings: object = {}) => ({
      type: 'module',
      path: fileURLToPath(new URL('test-surface-module.ts', import.meta.url)),
      options: { url },
      ...settings,
    }),
    posts,
    postsAt,
    /** The texts at an address, once there are that many. */
    textsAt: (address: string, count = 1) =>
      until(
        `${count} posts are at ${address}`,
        () => postsAt(address).length >= count && postsAt(address).map(({ text }) => text),
      ),
    callsFor: (key: string) => calls.filter((call) => call.key === key),
    /** The keys for which a search fails. */
    unsearchable,
    script,
    /** Leaves those requests open. `next()` gives each to the test in turn. */
    hold(address: string) {
      const held: PostRequest[] = []
      script(address, (request) => held.push(request))
      return { next: () => until(`a post is sent to ${address}`, () => held.shift()) }
    },
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}

export type TestSurface = Awaited<ReturnType<typeof startTestSurface>>
