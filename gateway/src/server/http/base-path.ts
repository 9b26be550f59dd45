/**
 * Serving under a path, such as `https://example.com/agents`. One proxy removes that path from a request, and another
 * passes it on. Here it is removed in either case, before any route sees the request.
 */
import type { IncomingMessage } from 'node:http'
import { API_PREFIX, basePathOf, CONNECT_PATH, type Config } from '@turnkeep/contracts'
import { WEBHOOK_PATH } from '../../features/webhooks/route.ts'

/** A path under one of these is Turnkeep's own, even if the base path is named alike, as `/api` is. */
const OWN_FOLDERS = [API_PREFIX, '/v1', '/callbacks', '/surfaces', WEBHOOK_PATH]

/** The pages of connecting, which routes serve and not the console. */
const CONNECT_PAGE = new RegExp(`^${CONNECT_PATH}/(tkc_[^/]*|[^/]+/callback)$`)

export const isUnder = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`)

export function removeBasePath(request: IncomingMessage, { consoleUrl, publicUrl }: Config): void {
  if (consoleUrl === undefined && publicUrl === undefined) return
  const { url = '', method, headers } = request
  const [path = ''] = url.split('?', 1)
  const [base] = [basePathOf(consoleUrl), basePathOf(publicUrl)]
    .filter((each) => each !== '' && isUnder(path, each))
    .sort((a, b) => b.length - a.length)
  if (base === undefined) return
  const rest = path.slice(base.length) || '/'
  const isOwn = (folder: string): boolean =>
    isUnder(path, folder) && !isUnder(rest, folder) && (folder === API_PREFIX || folder === base)
  if (OWN_FOLDERS.some(isOwn)) return
  // Under `/agents`, `/agents/metrics` may also be what a proxy left of an agent's page. A browser is asking for that.
  const isPage = method === 'GET' && headers.accept?.includes('text/html') && !isUnder(rest, API_PREFIX)
  if (!isPage || CONNECT_PAGE.test(rest) || /\.\w+$/.test(rest)) request.url = rest + url.slice(path.length)
}
