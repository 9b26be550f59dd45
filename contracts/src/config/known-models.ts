/**
 * What is known of a model. Each fact comes from the config if it is stated there, else from the catalogue
 * (`catalogue.ts`), else from the model's family.
 */
import type { Price, ProviderConfig, Rates } from './providers.ts'

export type FileKind = 'image' | 'pdf'

export interface ModelFacts {
  contextWindow: number
  accepts: FileKind[]
}

/** What the catalogue does not say: the files that a model takes, and the window of a model that it lacks. */
interface Family extends ModelFacts {
  /** Makes the limit on input of the catalogue's window, where the two differ. */
  inputLimit?: (listedWindow: number) => number
}

const FILES: FileKind[] = ['image', 'pdf']
const UNKNOWN_MODEL: Family = { contextWindow: 32_000, accepts: [] }

/** From GPT-5 on, this much of a large window can hold only output. */
const GPT_OUTPUT_TOKENS = 128_000
const withoutGptOutput = (window: number): number => (window >= 400_000 ? window - GPT_OUTPUT_TOKENS : window)

/** Models that only their vendors and the clouds run. The first pattern that matches decides. */
const families: [RegExp, Family][] = [
  [/^gpt-.*-(chat|spark)/, { contextWindow: 128_000, accepts: FILES, inputLimit: () => 128_000 }],
  [/^gpt-5/, { contextWindow: 272_000, accepts: FILES, inputLimit: withoutGptOutput }],
  [/^gpt-([6-9]|[12]\d)/, { contextWindow: 128_000, accepts: FILES, inputLimit: withoutGptOutput }],
  [/^gpt-(3|4(-|$))/, { contextWindow: 8192, accepts: [] }],
  [/^(o1-(mini|preview)|o3-mini)/, { contextWindow: 128_000, accepts: [] }],
  [/^(gpt-4|o\d\b)/, { contextWindow: 128_000, accepts: FILES }],
  [/^claude-/, { contextWindow: 200_000, accepts: FILES }],
  [/^gemini-.*(image|tts|live)/, { ...UNKNOWN_MODEL, inputLimit: (window) => Math.min(window, 32_000) }],
  [/^gemini-((2\.5|3(\.\d)?)-pro|pro-latest)/, { contextWindow: 1_048_576, accepts: FILES }],
  [/^gemini-/, { contextWindow: 128_000, accepts: FILES }],
  [/^nova-(\d+-)?(lite|pro|premier)/, { contextWindow: 300_000, accepts: FILES }],
]

/**
 * A model's name as its vendor writes it, without what a cloud or a router adds. For example,
 * `us.anthropic.claude-haiku-4-5-20251001-v1:0` and `claude-haiku-4-5@20251001` are `claude-haiku-4-5-20251001`.
 */
export function vendorsNameOf(model: string): string {
  return model
    .slice(model.lastIndexOf('/') + 1)
    .replace(/^([a-z-]+\.){1,2}(?=[a-z])/, '')
    .replace(/-v\d+(:\w+)*$/, '')
    .replace(/(-v\d+)?@/, '-')
}

function familyOf(model: string): Family | undefined {
  const name = vendorsNameOf(model)
  return families.find(([pattern]) => pattern.test(name))?.[1]
}

export const isClosedModel = (model: string): boolean => familyOf(model) !== undefined

/** False where the catalogue surely has nothing, so that it need not be loaded. */
export function mayBeListed(provider: ProviderConfig): boolean {
  if (provider.type === 'openai-compatible') return provider.baseUrl.startsWith('https:')
  return provider.type !== 'demo' && provider.type !== 'code'
}

function statedOf({ models }: ProviderConfig, model: string): ProviderConfig['models'][string] | undefined {
  return Object.hasOwn(models, model) ? models[model] : undefined
}

/** The model behind a name that its owner chose, such as an Azure deployment's. Any other name is its own. */
export function baseModelOf(provider: ProviderConfig, model: string): string {
  const stated = statedOf(provider, model)
  return (stated && 'baseModel' in stated && stated.baseModel) || model
}

function unstatedFacts(provider: ProviderConfig, model: string): ModelFacts {
  const listing = provider.findListing?.(model)
  const isCompatible = provider.type === 'openai-compatible'
  // Such a server sets its own window, and can give any model any name, unless the catalogue knows the server.
  if (isCompatible ? !listing : !mayBeListed(provider)) return UNKNOWN_MODEL
  const { contextWindow, accepts, inputLimit } = familyOf(model) ?? UNKNOWN_MODEL
  const listed = listing?.contextWindow
  return {
    contextWindow: listed ? (inputLimit?.(listed) ?? listed) : contextWindow,
    // Hosts of Chat Completions differ in whether they take a PDF.
    accepts: isCompatible ? accepts.filter((kind) => kind === 'image') : accepts,
  }
}

/** A model's window and the files that it accepts. Where a vendor limits input separately, the window is that limit. */
export function modelFacts(provider: ProviderConfig, model: string): ModelFacts {
  const stated = statedOf(provider, model)
  const facts = unstatedFacts(provider, baseModelOf(provider, model))
  return {
    contextWindow: stated?.contextWindow ?? facts.contextWindow,
    accepts: stated?.accepts ?? facts.accepts,
  }
}

/** The price now. One that the config states replaces the catalogue's whole, with its tiers and its rates for the cache. */
export function modelPrice(provider: ProviderConfig, model: string): Price | undefined {
  return statedOf(provider, model)?.price ?? provider.findListing?.(baseModelOf(provider, model))?.price
}

/** The rates of a call with this much input. */
export function ratesOf(price: Price, inputTokens: number): Rates {
  const passed = price.tiers?.filter(({ above }) => inputTokens > above)
  return passed?.sort((a, b) => b.above - a.above)[0] ?? price
}
