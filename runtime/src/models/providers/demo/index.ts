/** A script in place of a model, so that Turnkeep can be tried with no key or network. */
import type { ProviderAdapter } from '../adapter.ts'
import { demoProvider } from './provider.ts'

export const adapter: ProviderAdapter<'demo'> = {
  open: async () => demoProvider,
  probe: async () => () => ({ status: 'ok', detail: null, fix: null }),
}
