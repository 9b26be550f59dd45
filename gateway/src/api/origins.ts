import { type Config, quote } from '@turnkeep/contracts'
import { type Refusal, refuse } from '../refusal.ts'

/** Browsers say which page is calling. Only this server's own pages and the listed ones may. */
export function refuseOrigin(
  config: Config,
  origin: string | undefined,
  host: string | undefined,
): Refusal | undefined {
  if (origin === undefined || config.allowedOrigins.includes(origin)) return undefined
  if (config.publicUrl !== undefined && new URL(config.publicUrl).origin === origin) return undefined
  if (URL.canParse(origin) && new URL(origin).host === host) return undefined
  return refuse(
    'origin_not_allowed',
    `Pages on ${quote(origin)} may not call this server. Add it to allowedOrigins.`,
  )
}
