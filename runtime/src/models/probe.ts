/** Asks a provider for its list of models, which costs nothing, to learn whether it is there and takes the key. */
import {
  type Health,
  nearest,
  type ProviderConfig,
  quote,
  type RemoteProviderConfig,
  vendors,
} from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { z } from 'zod'

const PATIENCE_MS = 3000

/** `isSure` when no recent call that went well could speak against it. */
export type Verdict = Health & { isSure?: true }

const Listing = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name)),
])

function requestFor(config: RemoteProviderConfig): { url: string; key: [string, string]; more?: object } {
  const { apiKey = '' } = config
  const trimmed = (url: string, ending: RegExp): string => url.replace(ending, '')
  switch (config.type) {
    case 'anthropic':
      return {
        url: `${trimmed(config.baseUrl ?? vendors.anthropic.origin, /(\/v1)?\/*$/)}/v1/models?limit=1000`,
        key: ['x-api-key', apiKey],
        more: { 'anthropic-version': '2023-06-01' },
      }
    case 'google':
      return {
        url: `${trimmed(config.baseUrl ?? vendors.google.origin, /(\/v1(beta)?)?\/*$/)}/v1beta/models?pageSize=1000`,
        key: ['x-goog-api-key', apiKey],
      }
    default: {
      const base = trimmed(config.baseUrl ?? vendors.openai.origin, /\/*$/)
      const version = config.type === 'openai' && new URL(base).pathname === '/' ? '/v1' : ''
      return { url: `${base}${version}/models`, key: ['authorization', `Bearer ${apiKey}`] }
    }
  }
}

function verdictOnList(name: string, listed: string[], model: string): Verdict {
  const names = listed.map((each) => each.replace(/^models\/|:latest$/, ''))
  if (listed.includes(model) || names.includes(model)) return { status: 'ok', detail: null, fix: null }
  const match = nearest(model, names)
  return {
    status: 'unknown',
    detail: `The provider ${name} does not list ${quote(model)}.`,
    fix: `Unless it is an alias, install it there or correct its name.${match ? ` Did you mean ${quote(match)}?` : ''}`,
  }
}

function verdictOnStatus(name: string, status: number, body: string): Verdict {
  if (status === 401 || (status === 400 && /API.key/i.test(body)))
    return {
      status: 'down',
      detail: `The provider ${name} refuses the key.`,
      fix: `Correct providers.${name}.apiKey.`,
    }
  const detail = `The provider ${name} answers a request for its models with ${status}${status === 200 ? ' and no list' : ''}.`
  if (status >= 500 && status !== 501)
    return { status: 'down', detail, fix: 'Look at its own log or status page.' }
  const fix = `Send a message to find out. If that fails, check providers.${name}: a baseUrl usually ends in /v1.`
  return { status: 'unknown', detail, fix }
}

/** Gives the verdict on each of the provider's models. It never rejects. */
export async function probeProvider(
  name: string,
  config: ProviderConfig,
): Promise<(model: string) => Verdict> {
  if (config.type === 'demo') return () => ({ status: 'ok', detail: null, fix: null })
  if (config.type === 'code')
    return () => ({
      status: 'unknown',
      detail: `The provider ${name} is code.`,
      fix: 'Send a message to find out.',
    })

  const { url, key, more } = requestFor(config)
  const headers = new Headers({ ...more, ...(config.apiKey && Object.fromEntries([key])) })
  for (const [header, value] of Object.entries(config.headers)) headers.set(header, value)
  const signal = AbortSignal.timeout(PATIENCE_MS)
  try {
    // A redirect would take the key along to another host.
    const response = await fetch(url, { headers, redirect: 'manual', signal })
    const body = await response.text()
    const listed = response.ok
      ? Listing.safeParse(await new Response(body).json().catch(() => {})).data
      : undefined
    return (model) =>
      listed ? verdictOnList(name, listed, model) : verdictOnStatus(name, response.status, body)
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error
    const reason = Predicate.hasProperty(cause, 'code') ? cause.code : cause
    const where = `The provider ${name}, at ${new URL(url).host},`
    const fix = `Start it, or correct providers.${name}.baseUrl, or let the runtime reach it.`
    return () =>
      signal.aborted
        ? { status: 'down', detail: `${where} did not answer in ${PATIENCE_MS / 1000} s.`, fix }
        : { status: 'down', detail: `${where} cannot be reached (${reason}).`, fix, isSure: true }
  }
}
