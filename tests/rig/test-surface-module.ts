/** The surface that nodes load in tests. It is a client of the platform in test-surface.ts. */
import { type OpenSurface, SurfaceRefusal } from 'turnkeep'

const open: OpenSurface = ({ options }) => ({
  split: (text) => text.split('\n---\n'),
  async send(post, signal) {
    const response = await fetch(`${options.url}/posts`, {
      method: 'POST',
      body: JSON.stringify(post),
      signal,
    })
    const [text, wait] = [await response.text(), response.headers.get('retry-after')]
    if (response.ok) return { id: text }
    if (response.status >= 500) throw new Error(text)
    throw new SurfaceRefusal(text, wait === null ? {} : { retryAfterMs: Number(wait) * 1000 })
  },
  async find({ key }, signal) {
    const response = await fetch(`${options.url}/posts/${key}`, { signal })
    const id = await response.text()
    if (response.status >= 500) throw new Error(id)
    return response.ok ? { id } : undefined
  },
})
export default open
