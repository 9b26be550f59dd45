/** A surface whose addresses are issue numbers. Each comment hides its post's key, by which it is found again. */
import { type OpenSurface, type Post, SurfaceRefusal } from 'turnkeep'
import { callIssues, describe } from './api.ts'

const PAGE = 100
const CLOCK_SKEW_MS = 300_000

const markOf = ({ key }: Post): string => `<!-- turnkeep ${key} -->`

function failureOf(response: Response): Error {
  const { status, headers } = response
  if (status >= 500) return new Error(describe(response))
  const isLimited =
    status === 429 || headers.has('retry-after') || headers.get('x-ratelimit-remaining') === '0'
  const retryAfterMs = isLimited ? Number(headers.get('retry-after') ?? 60) * 1000 : undefined
  return new SurfaceRefusal(describe(response), { retryAfterMs })
}

const open: OpenSurface = () => ({
  async send(post, signal) {
    // A zero-width space keeps the model's text from mentioning anyone.
    const body = `${post.text.replaceAll('@', '@\u200b')}\n\n${markOf(post)}`
    const response = await callIssues('POST', `${post.address}/comments`, signal, { body })
    if (!response.ok) throw failureOf(response)
    return { id: String((await response.json()).id) }
  },

  async find(post, signal) {
    const since = new Date(post.createdAt.getTime() - CLOCK_SKEW_MS).toISOString()
    for (let page = 1; ; page++) {
      const path = `${post.address}/comments?since=${since}&per_page=${PAGE}&page=${page}`
      const response = await callIssues('GET', path, signal)
      if (!response.ok) throw failureOf(response)
      const comments: { id: number; body: string }[] = await response.json()
      const found = comments.find(({ body }) => body.endsWith(markOf(post)))
      if (found || comments.length < PAGE) return found && { id: String(found.id) }
    }
  },
})
export default open
