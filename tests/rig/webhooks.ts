import { randomUUID } from 'node:crypto'
import type { Api } from './api.ts'

/** Posts to a webhook as its sender would. What is not text or bytes is sent as JSON. */
export async function postTo(url: string, payload: unknown, headers: Record<string, string>) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: typeof payload === 'string' || payload instanceof Buffer ? payload : JSON.stringify(payload),
  })
  return { status: response.status, headers: response.headers, body: await response.json() }
}

/** A new webhook, with a bearer secret unless `settings` says otherwise. */
export async function createWebhook(api: Api, settings: object = {}) {
  const made = await api.ok('POST', '/webhooks', {
    name: `hook-${randomUUID()}`,
    verify: 'bearer',
    ...settings,
  })
  const post = (payload: unknown, headers = {}, through = api) =>
    postTo(through.url + made.url, payload, { authorization: `Bearer ${made.secret}`, ...headers })
  return { ...made, post }
}
