/** Downloads a page. Each host, redirects included, is resolved once, and only an allowed address is connected to. */
import { get as httpGet, type IncomingMessage } from 'node:http'
import { get as httpsGet } from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { pipeline, type Readable, type Transform } from 'node:stream'
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib'
import { ToolRefusal, type WebFetchConfig } from '@turnkeep/contracts'
import { mayConnect } from './addresses.ts'

const MAX_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]

const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
const DECOMPRESSORS = new Map([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
])

export type Resolver = (host: string) => Promise<string[]>

export interface FetchOptions extends WebFetchConfig {
  resolve: Resolver
  userAgent: string
  signal: AbortSignal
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

/** A DNS lookup cannot be aborted, so this only stops waiting for it. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    signal.addEventListener('abort', abort)
    if (signal.aborted) abort()
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

async function checkedLookup(
  url: URL,
  { resolve, allowPrivate, signal }: FetchOptions,
): Promise<LookupFunction> {
  const host = url.hostname.replace(/^\[|\]$/g, '')
  const found = isIP(host) ? [host] : await unlessAborted(resolve(host), signal)
  const allowed = found
    .filter((address) => mayConnect(host, address, allowPrivate))
    .map((address) => ({ address, family: isIP(address) }))
  const [first] = allowed
  if (!first)
    throw new ToolRefusal(
      `${url.hostname} is not at a public address. An operator can allow it in builtin.webFetch.allowPrivate.`,
    )
  return (_host, { all }, done) =>
    process.nextTick(() => (all ? done(null, allowed) : done(null, first.address, first.family)))
}

async function request(url: URL, options: FetchOptions): Promise<IncomingMessage> {
  const lookup = await checkedLookup(url, options)
  const headers = {
    'user-agent': options.userAgent,
    accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
    'accept-encoding': 'gzip, br',
  }
  const get = url.protocol === 'https:' ? httpsGet : httpGet
  return new Promise((resolve, reject) => {
    // A shared agent could hand out a connection to an address that was not checked here.
    get(url, { agent: false, lookup, headers, signal: options.signal }, resolve)
      .on('error', reject)
      .on('close', () => reject(new Error('The connection closed without an answer.')))
  })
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
