/** A provider that an application wrote and gave to `startTurnkeep`. */
import type { ProviderAdapter } from '../adapter.ts'
import { wrapCodeProvider } from './provider.ts'

export const adapter: ProviderAdapter<'code'> = {
  open: async (name, _config, inCode) => wrapCodeProvider(name, inCode[name]),
  probe: async (name) => () => ({
    status: 'unknown',
    detail: `The provider ${name} is code.`,
    fix: 'Send a message to find out.',
  }),
}
