/** Downloads a page. Each host, redirects included, is resolved once, and only an allowed address is connected to. */
import { get as httpGet, type IncomingMessage } from 'node:http'
import { get as httpsGet } from 'node:https'
import { pipeline, type Readable, type Transform } from 'node:stream'
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib'
import { ToolRefusal, type WebFetchConfig } from '@turnkeep/contracts'
import { ProxyError, proxyRefusal } from '../../network/sockets.ts'
import { type RouteOptions, routeTo, TRUST_PROXY_ADVICE } from './route.ts'

const MAX_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]

const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
const DECOMPRESSORS = new Map([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
])

export interface FetchOptions extends WebFetchConfig, RouteOptions {
  userAgent: string
  mayFollow(redirect: URL): boolean
}

export interface Page {
  /** After redirects. */
  url: URL
  status: number
  contentType: string
  body: Buffer
  /** The body is only the start. */
  cut: boolean
}

function parseUrl(text: string, base?: URL): URL {
  const subject = base ? 'The redirect’s target' : 'The URL'
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new ToolRefusal(`${subject} must be a whole URL that starts with http:// or https://.`)
  if (url.username || url.password) throw new ToolRefusal(`${subject} may not hold a user name or password.`)
  // A fragment is never sent. If the result repeated it, a model could pass an address of its own off as a link.
  url.hash = ''
  return url
}

async function request(url: URL, options: FetchOptions): Promise<IncomingMessage> {
  const { agent, lookup, proxy, isPinned } = await routeTo(url, options)
  const headers = {
    'user-agent': options.userAgent,
    accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
    'accept-encoding': 'gzip, br',
  }
  const get = url.protocol === 'https:' ? httpsGet : httpGet
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { agent, lookup, headers, signal: options.signal }, resolve)
      .on('error', reject)
      .on('close', () => reject(new Error('The connection closed without an answer.')))
  }).catch((error: unknown) => {
    if (!isPinned || !(error instanceof ProxyError) || error.status !== 403) throw error
    throw new ToolRefusal(
      `The proxy refuses to connect to the checked address of ${url.hostname} (HTTP 403), and may take only names. ${TRUST_PROXY_ADVICE}`,
    )
  })
  if (!proxy || url.protocol === 'https:' || response.statusCode !== 407) return response
  response.destroy()
  throw proxyRefusal(proxy, url.host, 407)
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() || 'identity'
  if (encoding === 'identity') return response
  const decompressor = DECOMPRESSORS.get(encoding)
  if (!decompressor) throw new ToolRefusal(`The page has an unknown Content-Encoding (${encoding}).`)
  // The callback can ignore errors, because the reader of the last stream gets them.
  return pipeline(response, decompressor(), () => undefined)
}

async function readBody(response: IncomingMessage, maxBytes: number): Promise<Pick<Page, 'body' | 'cut'>> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of decompressed(response)) {
    chunks.push(chunk)
    size += chunk.length
    if (size > maxBytes) break
  }
  return { body: Buffer.concat(chunks, Math.min(size, maxBytes)), cut: size > maxBytes }
}

export async function download(address: string, options: FetchOptions): Promise<Page> {
  let url = parseUrl(address)
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await request(url, options)
    try {
      const { statusCode: status = 0, headers } = response
      if (!REDIRECTS.includes(status) || !headers.location) {
        const contentType = headers['content-type'] ?? ''
        return { url, status, contentType, ...(await readBody(response, options.maxBytes)) }
      }
      // Node reads a header as Latin-1, and servers write this one in UTF-8.
      url = parseUrl(Buffer.from(headers.location, 'latin1').toString(), url)
      if (!options.mayFollow(url))
        throw new ToolRefusal(`The page redirects to ${url}, which the policy does not let this call fetch.`)
    } finally {
      response.destroy()
    }
  }
  throw new ToolRefusal(`The page redirects more than ${MAX_REDIRECTS} times.`)
}
