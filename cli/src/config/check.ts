import { type Checked, Config, check, configWith, mayBeListed, ProviderConfig } from '@turnkeep/contracts'
import { z } from 'zod'

const Providers = z.object({ providers: z.record(z.string(), ProviderConfig) })

/** Checks a config's sections. The catalogue of models is loaded only if it may list one of the providers. */
export async function checkConfig(sections: unknown): Promise<Checked<Config>> {
  const providers = Object.values(Providers.safeParse(sections).data?.providers ?? {})
  if (!providers.some(mayBeListed)) return check(Config, sections)
  const { listingsOf } = await import('@turnkeep/contracts/catalogue')
  return check(configWith(listingsOf), sections)
}
