/** Anthropic's Messages API. */
import { type ProviderConfigOf, vendors } from '@turnkeep/contracts'
import { probeModelList } from '../../probe.ts'
import type { ProviderAdapter } from '../adapter.ts'

/** The address before `/v1`. */
const baseUrlOf = ({ baseUrl = vendors.anthropic.origin }: ProviderConfigOf<'anthropic'>): string =>
  baseUrl.replace(/(\/v1)?\/*$/, '')

export const adapter: ProviderAdapter<'anthropic'> = {
  open: async (_name, config) => (await import('./provider.ts')).anthropic(baseUrlOf(config), config),
  probe: (name, config) =>
    probeModelList(name, `${baseUrlOf(config)}/v1/models?limit=1000`, {
      'anthropic-version': '2023-06-01',
      ...(config.apiKey && { 'x-api-key': config.apiKey }),
      ...config.headers,
    }),
}
