import type { Connectors } from '@turnkeep/gateway'

/** The platforms that are built in. Each one's SDK is loaded only if the config uses it. */
export const connectors: Connectors = {
  discord: async (context) => (await import('@turnkeep/discord')).openDiscord(context),
  slack: async (context) => (await import('@turnkeep/slack')).openSlack(context),
}
