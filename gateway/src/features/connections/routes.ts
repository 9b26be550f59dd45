/** Where a link to connect leads, and where an authorisation server sends the browser back. */
import { CONNECT_PATH, consoleUrlOf, findConnection, operations, quote } from '@turnkeep/contracts'
import { type ConnectionLinkRow, findConnectionLink, hashJson, takeConnectionLink } from '@turnkeep/db'
import { OAuthFailure } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { parse, serialize } from 'hono/utils/cookie'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { newSecret } from '../../access/secrets.ts'
import { checkInput } from '../../core/api/input.ts'
import { checkCredential } from '../../core/api/refusal-limit.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { type HttpRoute, readBody } from '../../core/api/route.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { connect, decline, LINK_LIFE_MS, requireSealer } from './changing.ts'
import { isStored, keyFor, openSealed, sealCredential } from './credentials.ts'
import { linkPage, messagePage } from './pages.ts'
import { beginSignIn, finishSignIn, linkGone, type SignIn } from './sign-in.ts'

const MAX_FORM_BYTES = 32_768

const unknownState = (): Refusal =>
  refuse(
    'not_found',
    'This sign-in was not started here, is already finished, or took too long. Ask for a new link.',
  )

/** A link's secret and a sign-in's state are looked up alike, and neither stands for the other. */
const openLink = Effect.fnUntraced(function* (exchange: Exchange, secret: string, stage: 'link' | 'sign-in') {
  const find = query(async (db): Promise<ConnectionLinkRow> => {
    const link = await findConnectionLink(db, hashJson(secret))
    if (link && (link.sealed === null) === (stage === 'link')) return link
    throw stage === 'link' ? linkGone() : unknownState()
  })
  const link = yield* checkCredential(exchange.env.incoming, find)
  const source = findConnection((yield* ActiveConfig).config, link.source)
  if (!isStored(source) || keyFor(link.workspaceId, source, link.principal)?.holder !== link.holder)
    return yield* linkGone()
  return { link, source, sealer: yield* requireSealer }
})

/** Over https, a sibling domain cannot set a cookie with this prefix. */
const cookieNameFor = (redirectUri: string): string =>
  `${redirectUri.startsWith('https:') ? '__Host-' : ''}turnkeep_connect`

const browserOf = ({ req }: Exchange, redirectUri: string): string | undefined =>
  parse(req.header('cookie') ?? '')[cookieNameFor(redirectUri)]

const connected = (exchange: Exchange, { source }: ConnectionLinkRow): Response =>
  messagePage(
    exchange,
    `${source} is connected`,
    'You can close this page. Whatever was waiting for it goes on by itself.',
  )

const showLink = Effect.fnUntraced(function* (exchange: Exchange) {
  const { link, source } = yield* openLink(exchange, exchange.req.param('secret') ?? '', 'link')
  return linkPage(exchange, link, source)
})

const followLink = Effect.fnUntraced(function* (exchange: Exchange) {
  const { req, env } = exchange
  // Another site's form would skip the page that says whose link this is.
  if (!['same-origin', undefined].includes(req.header('sec-fetch-site')))
    return yield* refuse('origin_not_allowed', 'Open the link itself, and continue from there.')
  const { link, source, sealer } = yield* openLink(exchange, req.param('secret') ?? '', 'link')
  const { auth } = source
  if (auth.type === 'token') {
    const form = yield* readBody(exchange, MAX_FORM_BYTES, () =>
      refuse('too_large', 'This is too long to be a token.'),
    )
    const given = { source: link.source, secret: new URLSearchParams(form.toString()).get('secret') }
    const { secret } = yield* checkInput(operations['connections.store'].input, given)
    yield* transaction(async (tx) => {
      if (!(await takeConnectionLink(tx.db, link.digest))) throw linkGone()
      await connect(
        tx,
        link,
        source,
        link.principal,
        sealCredential(sealer, link, { accessToken: secret }, []),
      )
    })
    return connected(exchange, link)
  }

  // Each source has its own address, so that one authorisation server cannot pass off another's answer.
  const base = consoleUrlOf((yield* ActiveConfig).config) ?? req.header('origin') ?? new URL(req.url).origin
  const redirectUri = `${base}${CONNECT_PATH}/${encodeURIComponent(link.source)}/callback`
  const browser = browserOf(exchange, redirectUri) || newSecret('browser')
  const consentPage = yield* beginSignIn({ link, source, auth, sealer }, redirectUri, browser)
  const settings = {
    httpOnly: true,
    sameSite: 'Lax',
    secure: base.startsWith('https:'),
    path: '/',
    maxAge: LINK_LIFE_MS / 1000,
  } as const
  env.outgoing.appendHeader('set-cookie', serialize(cookieNameFor(redirectUri), browser, settings))
  return exchange.redirect(consentPage, 303)
})

const returnFromServer = Effect.fnUntraced(function* (exchange: Exchange) {
  const { state = '', code, error, error_description: description, iss } = exchange.req.query()
  const { link, source, sealer } = yield* openLink(exchange, state, 'sign-in')
  const [signIn, { auth }] = [openSealed<SignIn>(sealer, link, link.sealed), source]
  if (!signIn || auth.type !== 'oauth' || link.source !== exchange.req.param('source'))
    return yield* unknownState()
  if (hashJson(browserOf(exchange, signIn.redirectUri) ?? '') !== signIn.browser)
    return yield* refuse(
      'forbidden',
      'This sign-in was started in another browser. Open a new link in this one.',
    )
  const { url, metadata } = signIn.server
  if (iss !== undefined && metadata?.issuer && iss !== metadata.issuer)
    return yield* refuse(
      'forbidden',
      'This answer is from another authorisation server than the one that was asked.',
    )
  if (code !== undefined) {
    yield* finishSignIn({ link, source, auth, sealer }, signIn, code)
    return connected(exchange, link)
  }

  const isDenied = error === 'access_denied'
  yield* transaction(async (tx) => {
    if ((await takeConnectionLink(tx.db, link.digest)) && isDenied)
      await decline(tx, link, link.principal, `Access to ${quote(link.source)} was not granted.`)
  })
  const reason = isDenied
    ? 'Access was not granted. The agent goes on without it.'
    : `${OAuthFailure.fromServer(new URL(url).host, error ?? 'no code', description).message} Ask for a new link to try again.`
  return yield* refuse('forbidden', reason)
})

function renderRefusal(exchange: Exchange, refusal: Refusal): Response {
  return messagePage(exchange, 'Nothing was connected', refusal.detail, refusal.toProblem().status)
}

const common = { isPublic: true, renderRefusal }

export const connectRoutes: readonly HttpRoute[] = [
  { ...common, method: 'GET', path: `${CONNECT_PATH}/:secret`, handle: showLink },
  { ...common, method: 'POST', path: `${CONNECT_PATH}/:secret`, handle: followLink },
  { ...common, method: 'GET', path: `${CONNECT_PATH}/:source/callback`, handle: returnFromServer },
]
