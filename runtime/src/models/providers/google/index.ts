/** The Gemini API. */
import { type ProviderConfigOf, vendors } from '@turnkeep/contracts'
import { probeModelList } from '../../probe.ts'
import type { ProviderAdapter } from '../adapter.ts'

/** The address before `/v1beta`. */
const baseUrlOf = ({ baseUrl = vendors.google.origin }: ProviderConfigOf<'google'>): string =>
  baseUrl.replace(/(\/v1(beta)?)?\/*$/, '')

export const adapter: ProviderAdapter<'google'> = {
  open: async (_name, config) => (await import('./provider.ts')).google(baseUrlOf(config), config),
  probe: (name, config) =>
    probeModelList(name, `${baseUrlOf(config)}/v1beta/models?pageSize=1000`, {
      ...(config.apiKey && { 'x-goog-api-key': config.apiKey }),
      ...config.headers,
    }),
}
