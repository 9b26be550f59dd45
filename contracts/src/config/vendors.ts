/** The providers that have a public API, in the order in which their keys are looked for. */
export const VENDOR_TYPES = ['openai', 'anthropic', 'google'] as const
export type VendorType = (typeof VENDOR_TYPES)[number]

export interface Vendor {
  origin: string
  /** The environment variables for the API key. The first that is set is used, as in the vendor's SDK. */
  keyVariables: readonly string[]
  baseUrlVariable: string
  /** The default model, for the agent that Turnkeep makes when it finds a key but no config. */
  model: string
}

export const vendors: Record<VendorType, Vendor> = {
  openai: {
    origin: 'https://api.openai.com',
    keyVariables: ['OPENAI_API_KEY'],
    baseUrlVariable: 'OPENAI_BASE_URL',
    model: 'gpt-6.1-sol',
  },
  anthropic: {
    origin: 'https://api.anthropic.com',
    keyVariables: ['ANTHROPIC_API_KEY'],
    baseUrlVariable: 'ANTHROPIC_BASE_URL',
    model: 'claude-sonnet-5-5',
  },
  google: {
    origin: 'https://generativelanguage.googleapis.com',
    keyVariables: ['GOOGLE_API_KEY', 'GEMINI_API_KEY'],
    baseUrlVariable: 'GOOGLE_GEMINI_BASE_URL',
    model: 'gemini-flash-latest',
  },
}

/** Whether a provider with this `baseUrl` talks to the vendor itself. */
export function isVendorsOwn(type: VendorType, baseUrl: unknown): boolean {
  return (
    baseUrl === undefined ||
    (typeof baseUrl === 'string' && `${baseUrl}/`.startsWith(`${vendors[type].origin}/`))
  )
}
