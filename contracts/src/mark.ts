/**
 * A mark says what a model may have read: outside text, which can steer it, and private data, which it could then give
 * away. A conversation has one mark, which only grows until `/new`. Whatever its turns write carries a copy, and adds
 * that copy to the mark of whoever reads it.
 */
import { z } from 'zod'

/** Each list names its sources, the newest last. An empty list means that there is nothing of that kind. */
export const Mark = z.object({
  /** `page:HOST/PATH`, `site:HOST`, `webhook:NAME`, `tool:NAME`, or one of `CHAT_SOURCES`. */
  outside: z.array(z.string()),
  /** `memory`, `knowledge`, `attachment`, `context`, `work`, `files` or `tool:NAME`. */
  private: z.array(z.string()),
})
export type Mark = z.infer<typeof Mark>

export const NO_MARK: Mark = { outside: [], private: [] }

export const outsideMark = (source: string): Mark => ({ outside: [source], private: [] })
export const privateMark = (source: string): Mark => ({ outside: [], private: [source] })

export const isEmptyMark = (mark: Mark): boolean => mark.outside.length + mark.private.length === 0

const MAX_SOURCES = 4
const MAX_PAGE_CHARACTERS = 80
/** Stands first in a list from which older sources were dropped. */
const MORE = 'more'

/** The page's query is left out, because it can hold anything that the model knew. */
export function pageMark({ host, pathname }: URL): Mark {
  const name = `${host}${pathname}`
  const isLong = name.length > MAX_PAGE_CHARACTERS
  return outsideMark(`page:${isLong ? `${name.slice(0, MAX_PAGE_CHARACTERS)}…` : name}`)
}

const toSite = (source: string): string => source.replace(/^page:([^/]*).*/, 'site:$1')

function mergeSources(sources: string[]): string[] {
  const sitesOfPages = sources.filter((source) => source.startsWith('page:')).map(toSite)
  const named = [...new Set(sources)].filter((source) => source !== MORE && !sitesOfPages.includes(source))
  const hasMore = sources.includes(MORE) || named.length > MAX_SOURCES
  return [...(hasMore ? [MORE] : []), ...named.slice(-MAX_SOURCES)]
}

/** The only way in which marks are combined. It may drop a source's name, but never empties a list. */
export function mergeMarks(...marks: readonly (Mark | null | undefined)[]): Mark {
  return {
    outside: mergeSources(marks.flatMap((mark) => mark?.outside ?? [])),
    private: mergeSources(marks.flatMap((mark) => mark?.private ?? [])),
  }
}

/** The copy that leaves a conversation. Others may come to see it, so it names sites and not pages. */
export function markToPassOn(mark: Mark): Mark {
  return mergeMarks({ ...mark, outside: mark.outside.map(toSite) })
}

const PRIVATE_SOURCES: Record<string, string> = {
  memory: 'memories',
  knowledge: 'knowledge',
  attachment: 'an attachment',
  context: 'an application’s context',
  work: 'work on the board',
  files: 'the agent’s files',
}

const CHAT_SOURCES: Record<string, string> = {
  'chat:bot': 'a bot’s message',
  'chat:forward': 'a forwarded message',
  'chat:guest': 'a message from another organisation',
  'chat:preview': 'a link’s preview',
}

function describeSource(source: string): string {
  const [, kind, name] = /^(\w+):(.*)/s.exec(source) ?? []
  if (kind === 'page') return `the web page ${name}`
  if (kind === 'site') return name ? `a web page on ${name}` : 'a web page'
  if (kind === 'webhook') return name ? `the webhook ${name}` : 'a webhook'
  if (kind === 'tool') return `the tool ${name}`
  return source === MORE ? 'others' : (PRIVATE_SOURCES[source] ?? CHAT_SOURCES[source] ?? source)
}

/** One of a mark's lists in words, the newest source first: "the web page a.example/b and the webhook github". */
export function describeSources(sources: readonly string[]): string {
  const [last = '', ...earlier] = sources.map(describeSource)
  return earlier.length > 0 ? `${earlier.reverse().join(', ')} and ${last}` : last
}

/** What one call of a tool can move: what its result brings into the conversation, and whether it can send data out. */
export interface Flow {
  brings: Mark
  /**
   * Set if the call can send data out at the model's will. `address` is that place, if the call names just one.
   * `recipient` says in words who gets the data, if the config chose that.
   */
  sends?: { address?: string; recipient?: string } | undefined
  /** How the call uses the agent's folder, whose files have one mark between them. */
  folder?: 'reads' | 'writes' | 'both' | undefined
}

/** What the config, a module or an executor can say about a tool's flow. */
export interface FlowSettings {
  /** Its results are outside text. */
  outside?: boolean | undefined
  /** It can send data to a place that the model chooses. */
  outbound?: boolean | undefined
  /** Its results are private data, unless this is false. */
  private?: boolean | undefined
}

/** Later settings win, wherever they say something. */
export function mergeFlowSettings(...all: readonly (FlowSettings | undefined)[]): FlowSettings {
  const given = all.flatMap((settings) =>
    (['outside', 'outbound', 'private'] as const).map((key) => [key, settings?.[key]] as const),
  )
  return Object.fromEntries(given.filter(([, value]) => value !== undefined))
}
