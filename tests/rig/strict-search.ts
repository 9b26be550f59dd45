/** SearXNG, Brave Search and Tavily on loopback, each under a path of its name, refusing what the service refuses. */
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

export const SEARCH_KEY = 'the-key-of-the-search-service'

export interface Page {
  url: string
  title?: string | null
  text?: string | null
  date?: string
}

type Answer = [status: number, body: unknown, headers?: Record<string, string>]
type Find = (query: string) => Page[]
type Service = (request: IncomingMessage, url: URL, body: string, find: Find) => Answer

const searxng: Service = ({ method, headers }, url, body, find) => {
  if (url.pathname !== '/searxng/search') return [404, 'Page not found']
  const isForm = method === 'POST' && headers['content-type'] === 'application/x-www-form-urlencoded'
  const form = isForm ? new URLSearchParams(body) : url.searchParams
  const query = form.get('q')
  if (!query) return [400, { error: 'No query' }]
  if (query.split(/\s+/).some((word) => word.startsWith('!!'))) return [302, '', { location: '/elsewhere' }]
  if (form.get('format') !== 'json') return [200, '<!DOCTYPE html>']
  const results = find(query).map(({ url, title, text, date = null }) => ({
    url,
    title,
    content: text,
    publishedDate: date,
    engine: 'duckduckgo',
  }))
  return [200, { query, number_of_results: 0, results, answers: [], unresponsive_engines: [] }]
}

const escapeHtml = (text?: string | null) => text?.replaceAll('&', '&amp;').replaceAll("'", '&#x27;')

const brave: Service = ({ method, headers }, { pathname, searchParams }, _, find) => {
  const refuse = (code: string): Answer => [422, { type: 'ErrorResponse', error: { status: 422, code } }]
  if (pathname !== '/brave/res/v1/web/search' || method !== 'GET') return [404, '']
  if (headers['x-subscription-token'] !== SEARCH_KEY) return refuse('SUBSCRIPTION_TOKEN_INVALID')
  const [query, count] = [searchParams.get('q') ?? '', Number(searchParams.get('count') ?? 20)]
  const fits = query !== '' && query.length <= 400 && query.split(/\s+/).length <= 50 && count <= 20
  if (!fits || !['application/json', '*/*'].includes(headers.accept)) return refuse('VALIDATION')
  const decorate = (text?: string) =>
    searchParams.get('text_decorations') === 'false' ? text : `<strong>${text}</strong>`
  const results = find(query)
    .slice(0, count)
    .map(({ url, title, text, date }) => ({
      url,
      title,
      description: decorate(escapeHtml(text)),
      page_age: date,
    }))
  return [
    200,
    { type: 'search', query: { original: query }, ...(results.length > 0 && { web: { results } }) },
  ]
}

const tavily: Service = ({ method, headers }, { pathname }, body, find) => {
  const refuse = (status: number, error: string): Answer => [status, { detail: { error } }]
  if (pathname !== '/tavily/search' || method !== 'POST') return [404, { detail: 'Not Found' }]
  if (headers.authorization !== `Bearer ${SEARCH_KEY}`) return refuse(401, 'Unauthorized.')
  if (headers['content-type'] !== 'application/json') return refuse(422, 'No JSON.')
  const { query, max_results: count = 5, search_depth: depth = 'basic' } = JSON.parse(body)
  if (!query || query.length > 400 || count > 20 || !['basic', 'advanced'].includes(depth))
    return refuse(400, 'Bad request.')
  const results = find(query)
    .slice(0, count)
    .map(({ url, title, text, date }) => ({ url, title, content: text, score: 0.5, published_date: date }))
  return [200, { query, answer: null, images: [], results, response_time: 0.1 }]
}

const services: Record<string, Service> = { searxng, brave, tavily }

export async function startSearchServices() {
  const pages = new Map<string, Page[]>()
  const queries: string[] = []
  const paths: string[] = []
  const overrides: (Answer | 'hang')[] = []
  function respond(response: ServerResponse, [status, body, headers]: Answer) {
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body))
  }
  const server = createServer(async (request, response) => {
    const [url, body] = [new URL(request.url, 'http://127.0.0.1'), await text(request)]
    paths.push(url.pathname)
    const override = overrides.shift()
    if (override === 'hang') return
    const find: Find = (query) => (queries.push(query) && pages.get(query)) || []
    respond(
      response,
      override ?? services[url.pathname.split('/')[1]]?.(request, url, body, find) ?? [404, ''],
    )
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    pages,
    queries,
    paths,
    /** The next requests get these answers, whatever they ask. */
    answerNext: (...answers: (Answer | 'hang')[]) => void overrides.push(...answers),
    /** For `builtin.webSearch`. */
    config: (type: string, settings: object = {}) => ({
      type,
      baseUrl: `${url}/${type}/`,
      ...(type !== 'searxng' && { apiKey: SEARCH_KEY }),
      ...settings,
    }),
    async close() {
      server.closeAllConnections()
      await once(server.close(), 'close')
    },
  }
}
