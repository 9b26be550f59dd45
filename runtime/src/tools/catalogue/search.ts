/** The tool `tool_search`. Its results come at the end of the prompt like any other, so the prompt's start never changes. */
import type { Tool, ToolSpec } from '@turnkeep/contracts'
import { truncate } from '../presentation.ts'
import type { Ranker } from './ranking.ts'

const MAX_DEFINITIONS = 5
const MAX_MENTIONS = 10
const MAX_MENTION_CHARS = 100
const MAX_RESULT_CHARS = 12_000
/** For the last line, which counts what is left out. */
const CLOSING_CHARS = 100

export const SEARCH_SPEC: ToolSpec = {
  name: 'tool_search',
  description: 'Find your other tools. Gives the description and input schema of the best matches.',
  input: {
    type: 'object',
    properties: {
      query: {
        type: 'string',
        maxLength: 500,
        description: 'A few words for what you need, or exact names of tools.',
      },
    },
    required: ['query'],
  },
}

export interface Searchable {
  tools: readonly ToolSpec[]
  ranker(): Promise<Ranker>
}

async function findTools(searchable: Searchable, query: string): Promise<ToolSpec[]> {
  const words = new Set(query.match(/[^\s,;"'`]+/g))
  const named = searchable.tools.filter(({ name }) => words.has(name))
  // A name that is one plain word, such as "search", may be meant as that word.
  const exact = named.filter(({ name }) => words.size === 1 || /[_A-Z-]/.test(name))
  if (exact.length === words.size && exact.every(({ name }) => /[_A-Z-]/.test(name))) return exact
  return [...new Set([...exact, ...(await searchable.ranker())(query)])]
}

/** The best match is always given whole. If it is too long for a result, the model reads on in an artifact. */
function describeMatches(matches: readonly ToolSpec[], maxChars: number): string {
  if (matches.length === 0) return 'No tool matches. Try other words, or a name from your list of tools.'
  let room = maxChars - CLOSING_CHARS
  function takeWhileFitting(texts: string[], atLeast: number): string[] {
    const taken: string[] = []
    for (const text of texts) {
      if (taken.length >= atLeast && text.length >= room) break
      taken.push(text)
      room -= text.length + 1
    }
    return taken
  }
  const definitions = takeWhileFitting(
    matches.slice(0, MAX_DEFINITIONS).map((tool) => JSON.stringify(tool)),
    1,
  )
  const mentions = takeWhileFitting(
    matches
      .slice(definitions.length, definitions.length + MAX_MENTIONS)
      .map(
        ({ name, description }) =>
          `- ${name}: ${truncate(description, MAX_MENTION_CHARS).replace(/\s+/g, ' ')}`,
      ),
    0,
  )
  const more = matches.length - definitions.length
  const closing = `${more} more match less well. Search for a tool’s name to get its schema.`
  return [...definitions, ...(more > 0 ? [closing] : []), ...mentions].join('\n')
}

/** `isStillGranted` hides what a reload has taken from a running turn. */
export function searchTool(
  searchable: Searchable,
  isStillGranted: (name: string) => boolean,
  resultLimit: number,
): Tool {
  return {
    ...SEARCH_SPEC,
    effect: 'read',
    implied: true,
    // It gives what would otherwise stand in the prompt.
    private: false,
    async run({ query }) {
      const matches = (await findTools(searchable, String(query))).filter(({ name }) => isStillGranted(name))
      return { text: describeMatches(matches, Math.min(resultLimit, MAX_RESULT_CHARS)) }
    },
  }
}
