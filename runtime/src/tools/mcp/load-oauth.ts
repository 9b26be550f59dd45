export type OAuth = typeof import('./oauth.ts')

/** The SDK is loaded only once a source needs it. */
export const loadOAuth = (): Promise<OAuth> => import('./oauth.ts')
