import type { APIAttachment } from '@discordjs/core'
import type { IncomingFile } from '@turnkeep/contracts'

const CDN_ORIGINS = ['https://cdn.discordapp.com', 'https://media.discordapp.net']
const MAX_REDIRECTS = 3

/** Each hop must be Discord's own. The links are signed, so no token goes along. */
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

export function toFile(attachment: APIAttachment, apiUrl: string | undefined): IncomingFile {
  const origins = apiUrl ? [...CDN_ORIGINS, new URL(apiUrl).origin] : CDN_ORIGINS
  return {
    name: attachment.filename,
    mediaType: attachment.content_type?.split(';')[0],
    bytes: attachment.size,
    fetch: (signal) => download(attachment.url, origins, signal),
  }
}
