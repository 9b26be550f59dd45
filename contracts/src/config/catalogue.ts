/**
 * Windows and list prices from the data that `@pydantic/genai-prices` ships. That package fetches only after a call of its
 * `updatePrices`, which nothing here makes. `index.ts` does not export this file, so the data is in no browser's bundle.
 */
import { calcPrice, findProvider, type ModelPrice } from '@pydantic/genai-prices'
import { isClosedModel, mayBeListed } from './known-models.ts'
import type { FindListing, Listing, Price, ProviderConfig, Rates } from './providers.ts'

/** The catalogue's names for the services that a provider's type stands for. */
const SERVICE_OF_CLOUD: Record<string, string> = { azure: 'azure', vertex: 'google', bedrock: 'aws' }
const SERVICE_OF_VENDOR: Record<string, string> = {
  openai: 'openai',
  anthropic: 'anthropic',
  google: 'google',
}

/** Charges of every call that cannot be worked out from its usage. A model with one has no price. */
const UNCOUNTED_CHARGES = ['requests_kcount', 'output_reasoning_mtok']

function rateAbove(inputTokens: number, rate: ModelPrice[string]): number | undefined {
  if (typeof rate !== 'object') return rate
  return rate.tiers.findLast(({ start }) => start <= inputTokens)?.price ?? rate.base
}

function ratesAbove(inputTokens: number, prices: ModelPrice): Rates {
  return {
    input: rateAbove(inputTokens, prices.input_mtok) ?? 0,
    output: rateAbove(inputTokens, prices.output_mtok) ?? 0,
    cacheRead: rateAbove(inputTokens, prices.cache_read_mtok),
    cacheWrite: rateAbove(inputTokens, prices.cache_write_mtok),
  }
}

function toPrice(model: string, prices: ModelPrice): Price | undefined {
  // The catalogue gives no rates for a free model, but also for one that is paid by subscription or by the hour.
  const hasRates = prices.input_mtok !== undefined && prices.output_mtok !== undefined
  if (!hasRates) return model.endsWith(':free') ? { input: 0, output: 0 } : undefined
  if (UNCOUNTED_CHARGES.some((charge) => prices[charge])) return undefined
  const tiers = Object.values(prices).flatMap((rate) => (typeof rate === 'object' ? rate.tiers : []))
  const starts = [...new Set(tiers.map(({ start }) => start))]
  return { ...ratesAbove(0, prices), tiers: starts.map((above) => ({ above, ...ratesAbove(above, prices) })) }
}

/** A price can depend on the date and the time of day, so a listing is kept only for the current minute. */
function listingsAt(providerId: string): FindListing {
  const kept = new Map<string, { minute: number; listing: Listing | undefined }>()
  return (model) => {
    const minute = Math.floor(Date.now() / 60_000)
    const known = kept.get(model)
    if (known?.minute === minute) return known.listing
    const found = calcPrice({}, model.replace(/^(publishers\/\w+\/)?models\//, ''), { providerId })
    const listing = found
      ? { contextWindow: found.model.context_window, price: toPrice(model, found.model_price) }
      : undefined
    kept.set(model, { minute, listing })
    return listing
  }
}

/**
 * A vendor's API at another address is a proxy or a local server. A model that only the vendor runs has its window
 * there too, but what that address charges is not known.
 */
function windowsAt(providerId: string): FindListing {
  const find = listingsAt(providerId)
  return (model) =>
    isClosedModel(model) ? { contextWindow: find(model)?.contextWindow, price: undefined } : undefined
}

/** Undefined for a provider whose service the catalogue does not list, such as a local server. */
export function listingsOf(provider: ProviderConfig): FindListing | undefined {
  if (!mayBeListed(provider)) return undefined
  const providerApiUrl = 'baseUrl' in provider ? provider.baseUrl : undefined
  const vendor = SERVICE_OF_VENDOR[provider.type]
  const service =
    SERVICE_OF_CLOUD[provider.type] ?? (providerApiUrl ? findProvider({ providerApiUrl })?.id : vendor)
  if (service) return listingsAt(service)
  return vendor ? windowsAt(vendor) : undefined
}
