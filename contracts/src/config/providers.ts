import { z } from 'zod'
import { azureSettings, bedrockSettings, oneSignInOf, vertexSettings } from './clouds.ts'
import { CompatibleHost } from './compatible-hosts.ts'
import { byType, Count, Duration, Headers, HeaderValue, HttpUrl, listed, numeric } from './values.ts'
import { isVendorsOwn, type VendorType, vendors } from './vendors.ts'

const PerMillion = numeric(z.number().min(0))

/** US dollars for a million tokens. Cached tokens cost the same as `input` unless stated. */
const Rates = z.strictObject({
  input: PerMillion,
  output: PerMillion,
  cacheRead: PerMillion.optional(),
  cacheWrite: PerMillion.optional(),
})
export type Rates = z.infer<typeof Rates>

export const Price = Rates.extend({
  tiers: z
    .array(Rates.extend({ above: Count }))
    .optional()
    .describe('The rates of a whole call whose input has more than `above` tokens.'),
})
export type Price = z.infer<typeof Price>

const ModelConfig = z.strictObject({
  contextWindow: numeric(z.int().min(1000)).optional(),
  accepts: listed(z.enum(['image', 'pdf'])).optional(),
  price: Price.optional(),
})

/** The settings that every provider has. */
const commonSettings = {
  models: z.record(z.string(), ModelConfig).default({}).describe('Facts and prices, by the model’s name.'),
  timeout: Duration.prefault('2m').describe(
    'How long the model may send nothing before the call is retried.',
  ),
  retries: numeric(z.int().min(0).max(10)).default(3).describe('Further tries after a passing failure.'),
}

/** The settings of a provider that is reached over HTTP with an API key. */
const httpSettings = { apiKey: HeaderValue.optional(), headers: Headers, ...commonSettings }

const CloudModelConfig = ModelConfig.extend({
  baseModel: z
    .string()
    .min(1)
    .optional()
    .describe('The model behind a deployment, a profile or an endpoint.'),
})

const cloudSettings = { ...httpSettings, models: z.record(z.string(), CloudModelConfig).default({}) }
const byApiKey = { needs: ['apiKey'] }

/** A provider in `vendors`. It needs a key, unless `baseUrl` points it at another server. */
function vendor<T extends VendorType>(type: T) {
  const variables = vendors[type].keyVariables.join(' or ')
  return z
    .strictObject({
      type: z.literal(type),
      baseUrl: HttpUrl.optional().describe('In place of the vendor’s own address.'),
      ...httpSettings,
    })
    .refine(({ apiKey, baseUrl }) => apiKey || !isVendorsOwn(type, baseUrl), {
      path: ['apiKey'],
      error: `There is no key. Set ${variables} in the environment or in .env, or give an apiKey.`,
    })
}

/** One entry for each type of provider. The type's code is a folder in `runtime/src/models/providers/`. */
export const ProviderConfig = byType('provider', [
  vendor('openai'),
  vendor('anthropic'),
  vendor('google'),
  z.strictObject({
    type: z.literal('openai-compatible'),
    baseUrl: HttpUrl.describe('The address before /chat/completions, which usually ends in /v1.'),
    host: CompatibleHost.optional().describe('Who serves the API, if baseUrl does not show it.'),
    ...httpSettings,
  }),
  z
    .strictObject({ type: z.literal('azure'), ...azureSettings, ...cloudSettings })
    .superRefine(oneSignInOf(byApiKey, { needs: ['tenantId', 'clientId', 'clientSecret'] })),
  z
    .strictObject({ type: z.literal('vertex'), ...vertexSettings, ...cloudSettings })
    .superRefine(oneSignInOf(byApiKey, { needs: ['credentials'] }))
    .refine(({ project, apiKey }) => project || apiKey, {
      path: ['project'],
      error: 'This is required, unless there is an apiKey.',
    }),
  z
    .strictObject({ type: z.literal('bedrock'), ...bedrockSettings, ...cloudSettings })
    .superRefine(
      oneSignInOf(
        byApiKey,
        { needs: ['accessKeyId', 'secretAccessKey'], takes: ['sessionToken'] },
        { needs: ['profile'] },
      ),
    ),
  z.strictObject({ type: z.literal('demo'), ...commonSettings }),
  z.strictObject({ type: z.literal('code'), ...commonSettings }),
])

/** What the catalogue says of a model at one provider, now. */
export interface Listing {
  /** Input and output together. */
  contextWindow: number | undefined
  price: Price | undefined
}

/** Finds a model in the catalogue. `configWith` gives one to each provider whose service is listed there. */
export type FindListing = (model: string) => Listing | undefined

export type ProviderConfig = z.infer<typeof ProviderConfig> & { findListing?: FindListing | undefined }
export type ProviderType = ProviderConfig['type']
export type ProviderConfigOf<T extends ProviderType> = Extract<ProviderConfig, { type: T }>
