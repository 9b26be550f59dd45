/** How each search service is asked, and how its answer is read. */
import { ToolRefusal, type WebSearchConfig } from '@turnkeep/contracts'
import { z } from 'zod'

export interface Hit {
  url: string
  title: string
  snippet: string
  date: string
}

export interface SearchRequest {
  method: 'GET' | 'POST'
  /** After the service's `baseUrl`. */
  path: string
  headers: Record<string, string>
  body?: string
}

export interface SearchService {
  name: string
  request(query: string): SearchRequest
  /** Throws a `ZodError` if the answer is not this service's. */
  read(answer: unknown): Hit[]
  /** For a refusal that only an operator can mend, what is wrong. */
  setupProblem(status: number, body: string): string | undefined
}

/** Services leave fields out, or give them as null. */
const text = z.string().catch('')

const BAD_KEY = 'It refused the key in builtin.webSearch.apiKey.'
const NO_QUOTA = 'The quota of its plan is used up.'

const SearxngAnswer = z.object({
  results: z.array(z.object({ url: text, title: text, content: text, publishedDate: text })),
  unresponsive_engines: z.array(z.array(z.unknown())).catch([]),
})

/**
 * To SearXNG, a word that begins with "!" chooses an engine or another site, ":" a language, and "<" a time-out. Which
 * engines get a query is the operator's choice, so such a word is quoted.
 */
const withoutCommands = (query: string): string => query.replace(/(?<=^| )[!:<][^ ]*/g, '"$&"')

function searxng(headers: Record<string, string>): SearchService {
  return {
    name: 'SearXNG',
    // A form keeps the query out of access logs.
    request: (query) => ({
      method: 'POST',
      path: '/search',
      headers: { ...headers, 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams({ q: withoutCommands(query), format: 'json' }).toString(),
    }),
    read(answer) {
      const { results, unresponsive_engines: failed } = SearxngAnswer.parse(answer)
      if (results.length === 0 && failed.length > 0) {
        const engines = failed.slice(0, 10).map((engine) => engine.join(': ').slice(0, 80))
        throw new ToolRefusal(
          `SearXNG found nothing, but some of its engines failed (${engines.join('; ')}).`,
        )
      }
      return results.map(({ content, publishedDate, ...hit }) => ({
        ...hit,
        snippet: content,
        date: publishedDate,
      }))
    },
    setupProblem(status) {
      if (status === 401) return 'It wants a login. Give one in builtin.webSearch.headers.'
      return status === 403 ? 'Add "json" to search.formats in its settings.yml.' : undefined
    },
  }
}

const BraveAnswer = z.object({
  type: z.literal('search'),
  // It is missing when nothing was found.
  web: z
    .object({ results: z.array(z.object({ url: text, title: text, description: text, page_age: text })) })
    .nullish(),
})

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'", '#39': "'" }

/** Brave escapes its texts for HTML, even without decorations. */
const unescapeHtml = (html: string): string =>
  html.replace(/&(amp|lt|gt|quot|#x27|#39);/g, (whole, name: string) => ENTITIES[name] ?? whole)

function brave(apiKey: string, count: number): SearchService {
  const settings = { count: String(count), result_filter: 'web', text_decorations: 'false' }
  return {
    name: 'Brave Search',
    request: (q) => ({
      method: 'GET',
      path: `/res/v1/web/search?${new URLSearchParams({ q, ...settings })}`,
      headers: { 'x-subscription-token': apiKey },
    }),
    read: (answer) =>
      (BraveAnswer.parse(answer).web?.results ?? []).map(({ url, title, description, page_age }) => ({
        url,
        title: unescapeHtml(title),
        snippet: unescapeHtml(description),
        date: page_age,
      })),
    setupProblem(status, body) {
      if (status === 401 || status === 403 || body.includes('SUBSCRIPTION_TOKEN_INVALID')) return BAD_KEY
      if (body.includes('OPTION_NOT_IN_PLAN')) return 'The plan of this key does not include web search.'
      return status === 402 || body.includes('QUOTA_LIMITED') ? NO_QUOTA : undefined
    },
  }
}

const TavilyAnswer = z.object({
  results: z.array(z.object({ url: text, title: text, content: text, published_date: text })),
})

function tavily(apiKey: string, count: number): SearchService {
  return {
    name: 'Tavily',
    request: (query) => ({
      method: 'POST',
      path: '/search',
      headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify({ query, max_results: count, search_depth: 'basic' }),
    }),
    read: (answer) =>
      TavilyAnswer.parse(answer).results.map(({ content, published_date, ...hit }) => ({
        ...hit,
        snippet: content,
        date: published_date,
      })),
    setupProblem(status) {
      if (status === 401) return BAD_KEY
      return status === 432 || status === 433 ? NO_QUOTA : undefined
    },
  }
}

export function serviceOf(settings: WebSearchConfig): SearchService {
  if (settings.type === 'searxng') return searxng(settings.headers)
  return (settings.type === 'brave' ? brave : tavily)(settings.apiKey, settings.maxResults)
}
