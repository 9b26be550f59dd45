/** Signing a browser in and out. These set a cookie, so they are plain HTTP routes and not in the table of operations. */
import { z } from 'zod'
import type { Principal } from '../access.ts'

/** Below `/api/v1`. GET gives the ways to sign in, POST signs in, and DELETE signs out. */
export const SESSION_PATH = '/session'

/** Below `/api/v1`. POST a `LinkSecret` to get a `LinkPreview`. That does not use the link up. */
export const LINK_PREVIEW_PATH = `${SESSION_PATH}/link-preview`

/** Below `/api/v1`. A browser goes here to sign in with the team's provider, and comes back to `/callback`. */
export const OIDC_PATH = `${SESSION_PATH}/oidc`

/** The console's page. A one-time link has its secret in the fragment, as `#link=SECRET`, which no log sees. */
export const SIGN_IN_PAGE = '/sign-in'

const Secret = z.string().trim().min(1).max(4096)

export const Credential = z
  .strictObject({ token: Secret.optional(), link: Secret.optional() })
  .refine(
    ({ token, link }) => (token === undefined) !== (link === undefined),
    'Give either "token" or "link"',
  )
export type Credential = z.infer<typeof Credential>

export const LinkSecret = z.strictObject({ link: Secret })

/** As whom a one-time link would sign a browser in. */
export interface LinkPreview {
  principal: Principal
}

export interface SignInWays {
  oidc: { label: string; url: string } | null
}

/** Why signing in with the provider did not work. It comes to the sign-in page as `?error=`. */
export const OidcFailure = z.enum(['unreachable', 'expired', 'refused', 'invalid', 'no_role'])
export type OidcFailure = z.infer<typeof OidcFailure>

/** The console's page to return to. Anything that a browser could read as another address gives `/`. */
export function pageOrHome(next: string | null | undefined): string {
  return next &&
    /^\/(?![/\\]|api\/)[\x21-\x7e]{0,1000}$/.test(next) &&
    !/\/\.|%2e|\\/i.test(next.split('?')[0] ?? '')
    ? next
    : '/'
}
