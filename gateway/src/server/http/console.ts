/** Serves the console's built files. They hold no data, so they need no token. */
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { serveStatic } from '@hono/node-server/serve-static'
import { API_PREFIX, basePathOf, type Config, consoleUrlOf } from '@turnkeep/contracts'
import type { MiddlewareHandler } from 'hono'
import { every } from 'hono/combine'
import { compress } from 'hono/compress'
import { WEBHOOK_PATH } from '../../features/webhooks/route.ts'
import type { App } from './app.ts'
import { isUnder } from './base-path.ts'

/** Nothing comes from another host. The console shows a remote image as a link, which opens in a tab of its own. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data: blob:",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ')

const GUARDS = {
  'content-security-policy': POLICY,
  'x-frame-options': 'DENY',
  'referrer-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
}

/** A program that asks for a wrong path under one of these must get an error, never a page. */
const FOR_PROGRAMS = ['/api', '/v1', '/callbacks', '/surfaces', '/metrics', '/.well-known', WEBHOOK_PATH]
/** The build puts a hash of its content in the name of each file here. */
const HASHED = '/assets'

const NOT_BUILT = `Turnkeep is running, but its console is not built. Run "npm run build" and start it again.
Meanwhile, talk to it with "turnkeep chat", or see ${API_PREFIX}/openapi.json.
`

function isPage(path: string): boolean {
  return ![...FOR_PROGRAMS, HASHED].some((folder) => isUnder(path, folder)) && !/^\/[^/]*\.\w+$/.test(path)
}

function when(applies: (path: string) => boolean, middleware: MiddlewareHandler): MiddlewareHandler {
  return (exchange, next) => (applies(exchange.req.path) ? middleware(exchange, next) : next())
}

const withHeaders: MiddlewareHandler = async (exchange, next) => {
  await next()
  if (!exchange.res.ok) return
  const caching = isUnder(exchange.req.path, HASHED) ? 'public, max-age=31536000, immutable' : 'no-cache'
  for (const [name, value] of Object.entries({
    ...GUARDS,
    'cache-control': caching,
    vary: 'accept-encoding',
  }))
    exchange.res.headers.set(name, value)
}

/**
 * The built page names its files from its own folder, and is served at any depth. With no path in the config they
 * are named by the way back up, which also holds behind a proxy that removes a path unknown here.
 */
function servePage(root: string, active: { config: Config }): MiddlewareHandler {
  return async (exchange) => {
    const depth = new URL(exchange.req.url).pathname.split('/').length - 2
    const base = basePathOf(consoleUrlOf(active.config)) || `.${'/..'.repeat(depth)}`
    const page = await readFile(join(root, 'index.html'), 'utf8')
    return exchange.html(page.replaceAll('="./', () => `="${base}/`))
  }
}

/** Add it last, as it takes every GET that no other route has. */
export function addConsole(app: App, root: string | undefined, active: { config: Config }): void {
  if (root === undefined || !existsSync(join(root, 'index.html'))) {
    app.get('*', (exchange, next) => (isPage(exchange.req.path) ? exchange.text(NOT_BUILT) : next()))
    return
  }
  app.get(
    '*',
    when(
      (path) => !FOR_PROGRAMS.some((folder) => isUnder(path, folder)),
      every(withHeaders, compress(), when(isPage, servePage(root, active)), serveStatic({ root })),
    ),
  )
}
