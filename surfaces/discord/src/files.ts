/** Downloads files from Discord's own hosts. */
import type { APIAttachment } from '@discordjs/core'
import type { IncomingFile } from '@turnkeep/contracts'

const CDN_ORIGINS = ['https://cdn.discordapp.com', 'https://media.discordapp.net']
const MAX_REDIRECTS = 3

export function originsOf(apiUrl: string | undefined): string[] {
  return apiUrl ? [...CDN_ORIGINS, new URL(apiUrl).origin] : CDN_ORIGINS
}

/** Follows redirects only to Discord's own hosts. The links are signed, so no token is sent. */
async function download(link: string, origins: string[], signal: AbortSignal): Promise<Response> {
  let url = new URL(link)
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!origins.includes(url.origin)) throw new Error(`${url.host} is not one of Discord’s hosts.`)
    const response = await fetch(url, { signal, redirect: 'manual' })
    const location = response.headers.get('location')
    if (response.status < 300 || response.status > 399 || !location) return response
    await response.body?.cancel()
    url = new URL(location, url)
  }
  throw new Error('Its link redirects too often.')
}

export type Upload = Pick<APIAttachment, 'filename' | 'url'> & {
  size?: number | undefined
  content_type?: string | null | undefined
}

export function toFile({ filename, content_type, size, url }: Upload, origins: string[]): IncomingFile {
  return {
    name: filename,
    mediaType: content_type?.split(';')[0],
    bytes: size,
    fetch: (signal) => download(url, origins, signal),
  }
}
