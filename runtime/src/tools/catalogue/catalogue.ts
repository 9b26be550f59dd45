/**
 * When a turn has too many tools for a request, they go into a catalogue: the model gets a compact list of them,
 * `tool_search` and `tool_call`. That depends only on the tools and the window, so it holds for a whole epoch.
 */
import type { BuiltinConfig, ToolSpec } from '@turnkeep/contracts'
import { memoize } from 'effect/Function'
import { sum, tokensIn } from '../../context/tokens.ts'
import { CALL_SPEC } from './indirect-calls.ts'
import { listCompactly } from './listing.ts'
import type { Ranker } from './ranking.ts'
import { SEARCH_SPEC, type Searchable } from './search.ts'

const MAX_LIST_TOKENS = 3000
const LIST_SHARE_OF_WINDOW = 1 / 20
/** With less to save, the catalogue's own text and its extra steps would cost more than the tools do. */
const MIN_SAVED_TOKENS = 1000

const INTRODUCTION =
  'You have more tools than are declared. Get a tool’s schema with tool_search, and then call it with tool_call. Search before you say that you cannot do something. These are the tools:'

export const isCatalogueTool = (name: string): boolean => name === SEARCH_SPEC.name || name === CALL_SPEC.name

const tokensOf = memoize((tool: ToolSpec) => tokensIn(JSON.stringify(tool)))

export class Catalogue implements Searchable {
  readonly tools: readonly ToolSpec[]
  /** What a request declares while the catalogue is in use. */
  readonly declared: ToolSpec[]
  readonly #count: number
  readonly #tokens: number
  #ranker: Promise<Ranker> | undefined
  #instructions: { maxTokens: number; text: string } | undefined

  /** The tools in `alwaysDeclared` are few, and other parts of a prompt tell the model to call them. */
  constructor(granted: readonly ToolSpec[], alwaysDeclared: readonly ToolSpec[]) {
    this.tools = granted.filter((tool) => !alwaysDeclared.includes(tool) && !isCatalogueTool(tool.name))
    this.declared = [SEARCH_SPEC, CALL_SPEC, ...alwaysDeclared]
    this.#count = granted.length
    this.#tokens = sum(this.tools.map(tokensOf))
  }

  isNeeded(window: number, { maxTools, windowShare }: BuiltinConfig['toolSearch']): boolean {
    return this.#count > maxTools || this.#tokens > Math.max(window * windowShare, MIN_SAVED_TOKENS)
  }

  instructions(window: number): string {
    const maxTokens = Math.min(MAX_LIST_TOKENS, Math.floor(window * LIST_SHARE_OF_WINDOW))
    if (this.#instructions?.maxTokens !== maxTokens) {
      const names = this.tools.map(({ name }) => name)
      this.#instructions = { maxTokens, text: `${INTRODUCTION}\n${listCompactly(names, maxTokens)}` }
    }
    return this.#instructions.text
  }

  ranker(): Promise<Ranker> {
    this.#ranker ??= import('./ranking.ts').then(({ createRanker }) => createRanker(this.tools))
    return this.#ranker
  }
}
