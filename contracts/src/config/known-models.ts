import type { ProviderConfig, ProviderType } from './providers.ts'

export type FileKind = 'image' | 'pdf'

export interface ModelFacts {
  contextWindow: number
  accepts: FileKind[]
}

const textOnly = (contextWindow: number): ModelFacts => ({ contextWindow, accepts: [] })
const withFiles = (contextWindow: number): ModelFacts => ({ contextWindow, accepts: ['image', 'pdf'] })

const UNKNOWN_MODEL = textOnly(32_000)

/**
 * The first pattern that matches decides. Each vendor's last pattern is a cautious guess for models that are newer than
 * this list. Where a vendor limits input separately from output, the window is the input limit. A provider type needs
 * no entry: `openai-compatible` has none, because its server sets the window, whatever the model could take.
 */
const knownModels: Partial<Record<ProviderType, [RegExp, ModelFacts][]>> = {
  openai: [
    [/^gpt-(6-(astra|sol|luna)|6\.1-sol|5\.6(-(sol|terra|luna))?)(-\d|$)/, withFiles(922_000)],
    [/^gpt-5.*-(chat|spark)/, withFiles(128_000)],
    [/^gpt-5/, withFiles(272_000)],
    [/^gpt-4\.1/, withFiles(1_047_576)],
    [/^gpt-4o/, withFiles(128_000)],
    [/^gpt-4-(turbo|\d+-preview)/, textOnly(128_000)],
    [/^gpt-4(-|$)/, textOnly(8192)],
    [/^gpt-3\.5/, textOnly(16_385)],
    [/^o1-(mini|preview)/, textOnly(128_000)],
    [/^o3-mini/, textOnly(200_000)],
    [/^o[134]\b/, withFiles(200_000)],
    [/^gpt-\d/, withFiles(128_000)],
  ],
  anthropic: [
    [/^claude-(fable-5(-[12])?|(opus|sonnet)-5(-5)?|haiku-5-5|opus-4-[78])$/, withFiles(1_000_000)],
    [/^claude-/, withFiles(200_000)],
  ],
  google: [
    [/^gemini-.*(image|tts|live)/, UNKNOWN_MODEL],
    [/^gemini-((2\.5|3(\.[1-8])?)-(flash|pro)|(flash|flash-lite|pro)-latest)/, withFiles(1_048_576)],
    [/^gemini-/, withFiles(128_000)],
  ],
}

/** A model's window and the files that it accepts: from the config if stated there, else from the list above. */
export function modelFacts(provider: ProviderConfig, model: string): ModelFacts {
  const stated = Object.hasOwn(provider.models, model) ? provider.models[model] : undefined
  const facts = knownModels[provider.type]?.find(([pattern]) => pattern.test(model))?.[1] ?? UNKNOWN_MODEL
  return {
    contextWindow: stated?.contextWindow ?? facts.contextWindow,
    accepts: stated?.accepts ?? facts.accepts,
  }
}
