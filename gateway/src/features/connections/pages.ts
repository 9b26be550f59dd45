/** The few pages of connecting. They work with no script and no sign-in, since a link from a chat leads to them. */
import { describePrincipal } from '@turnkeep/contracts'
import { type ConnectionLinkRow, SHARED_HOLDER } from '@turnkeep/db'
import { html, raw } from 'hono/html'
import type { Exchange } from '../../core/api/respond.ts'
import type { StoredSource } from './credentials.ts'

type Html = ReturnType<typeof html>

const STYLE = `:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { margin: 0; padding: 12vh 1rem 1rem; background: light-dark(#f4f4f5, #111113) }
header, main { max-width: 30rem; margin: auto; box-sizing: border-box; overflow-wrap: anywhere }
header { padding: 0 1.5rem .6rem; font-weight: 600 }
main { padding: 1.5rem; border: 1px solid #8884; border-radius: .75rem; background: light-dark(white, #1b1b1f) }
h1 { margin: 0; font-size: 1.3rem }
p { margin: .75rem 0 0 }
form { margin-top: 1.25rem }
input, button { font: inherit; padding: .5rem .9rem; border-radius: .4rem; box-sizing: border-box }
input { display: block; width: 100%; margin: .3rem 0 1rem; border: 1px solid GrayText }
button { border: 0; background: #0f766e; color: white; cursor: pointer }`

export function page(exchange: Exchange, title: string, content: Html, status = 200): Response {
  const document = html`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${title} · Turnkeep</title>
<style>${raw(STYLE)}</style><header>Turnkeep</header><main><h1>${title}</h1>${content}</main></html>`
  const { outgoing } = exchange.env
  outgoing.setHeader(
    'content-security-policy',
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  )
  outgoing.setHeader('referrer-policy', 'same-origin')
  return new Response(String(document), { status, headers: { 'content-type': 'text/html; charset=utf-8' } })
}

export const messagePage = (exchange: Exchange, title: string, text: string, status?: number): Response =>
  page(exchange, title, html`<p>${text}</p>`, status)

/** Opening it uses nothing up, because chat apps fetch the links that they show. */
export function linkPage(
  exchange: Exchange,
  { holder, principal, workspaceId }: ConnectionLinkRow,
  { connection, auth }: StoredSource,
): Response {
  const issuer = principal.kind === 'person' ? ` of ${principal.issuer}` : ''
  const whose =
    holder === SHARED_HOLDER
      ? html`<p>Agents will use this account for <strong>everyone in the workspace ${workspaceId}</strong>.</p>`
      : html`<p>Agents will use this account when they work for <strong>${describePrincipal(principal)}${issuer}</strong>.</p>
<p>If that is not you, close this page: you would be giving that person your access.</p>`
  const fields =
    auth.type === 'token'
      ? html`<label>Token<input name="secret" type="password" autocomplete="off" required autofocus></label>
<button>Connect</button>`
      : html`<button>Continue to ${connection}</button>`
  const help = auth.type === 'token' && auth.help ? html`<p>${auth.help}</p>` : ''
  return page(exchange, `Connect ${connection}`, html`${whose}${help}<form method="post">${fields}</form>`)
}
