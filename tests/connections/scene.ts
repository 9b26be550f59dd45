/** An agent whose tools need credentials. It calls the tool that a message names, and replies with the result. */
import type { TestContext } from 'vitest'
import type { Api } from '../rig/api.ts'
import { startCluster } from '../rig/cluster.ts'
import type { DatabaseKind } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { startOAuthService } from '../rig/oauth-service.ts'
import { until } from '../rig/until.ts'

export async function startScene(context: TestContext, kind: DatabaseKind = eitherDatabase) {
  const service = await startOAuthService()
  context.onTestFinished(service.close)
  const tool = (path: string, auth: object) => ({ type: 'http', url: service.url + path, auth })
  const oauth = { type: 'oauth', name: 'notes', issuer: service.url, scopes: ['read'] }
  const tools = {
    notes_read: tool('/read', oauth),
    notes_write: tool('/write', oauth),
    hr: tool('/hr', { type: 'token', help: 'See <your profile>.' }),
    hr_approved: tool('/hr', { type: 'token', name: 'hr', help: 'See <your profile>.' }),
    hasty: tool('/hr', { type: 'token', waitFor: '100ms' }),
    wiki: tool('/wiki', { type: 'token', identity: 'shared' }),
    billing: tool('/billing', {
      type: 'client-credentials',
      tokenUrl: `${service.url}/token`,
      clientId: 'configured',
      clientSecret: 'the-configured-secret',
    }),
  }
  const policy = { allow: ['notes_*', 'hr', 'hasty', 'wiki', 'billing'], ask: ['hr_approved'] }
  const cluster = await startCluster(context, kind, { tools, agents: { helper: { tools: policy } } })
  cluster.model.otherwise((call) =>
    call.results.length > 0
      ? call.reply(call.results.join('\n'))
      : call.callTools(
          ...call.unanswered
            .at(-1)
            .split(' ')
            .map((name): [string] => [name]),
        ),
  )
  return { ...cluster, service, tools }
}

export const person = (api: Api, user: string) => api.as('user', { user })

/** The turn once it has ended. */
export const ended = (api: Api, { id }: { id: string }) =>
  until('the turn has ended', async () => {
    const turn = await api.turn({ turnId: id })
    return !['queued', 'running', 'waiting'].includes(turn.status) && turn
  })

/** As a browser: continues from a new link's page, and gives the consent page and the cookie that it then has. */
export async function beginSignIn(api: Api, source = 'notes') {
  const { path } = await api.ok('POST', `/connections/${source}/link`)
  const response = await fetch(api.url + path, { method: 'POST', redirect: 'manual' })
  if (response.status !== 303) throw new Error(await response.text())
  return {
    path,
    page: response.headers.get('location'),
    cookie: response.headers.get('set-cookie').split(';')[0],
  }
}

export async function visit(url: string, cookie = '') {
  const response = await fetch(url, { headers: { cookie } })
  return `${response.status} ${await response.text()}`
}

export async function signIn(
  api: Api,
  service: { consent(page: string, account?: string): string },
  account?: string,
  source?: string,
) {
  const { page, cookie } = await beginSignIn(api, source)
  return visit(service.consent(page, account), cookie)
}
