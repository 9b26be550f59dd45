/** A health probe that asks a provider for its list of models. That is free, and shows whether the key works. */
import { explainConnectionFailure, nearest, quote } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { hasMoreValuesThan, parseJson, readStart } from './bodies.ts'
import { MAX_ERROR_BYTES } from './limits.ts'
import type { Probe, ProbeResult } from './providers/adapter.ts'

const TIMEOUT_MS = 3000
const MAX_LIST_BYTES = 4 * 1024 * 1024
const MAX_LIST_VALUES = 200_000

function listedUnder(json: unknown, listKey: string, nameKey: string): string[] | undefined {
  const list = Predicate.hasProperty(json, listKey) && json[listKey]
  if (!Array.isArray(list)) return undefined
  const names = list.map((model) => model?.[nameKey])
  return names.every(Predicate.isString) ? names : undefined
}

/** OpenAI and Anthropic send the first form, and Gemini the second. */
const namesIn = (json: unknown): string[] | undefined =>
  listedUnder(json, 'data', 'id') ?? listedUnder(json, 'models', 'name')

function resultFromList(name: string, listed: string[], model: string): ProbeResult {
  const names = listed.map((each) => each.replace(/^models\/|:latest$/, ''))
  if (listed.includes(model) || names.includes(model)) return { status: 'ok', detail: null, fix: null }
  const match = nearest(model, names)
  return {
    status: 'unknown',
    detail: `The provider ${name} does not list ${quote(model)}.`,
    fix: `Unless it is an alias, install it there or correct its name.${match ? ` Did you mean ${quote(match)}?` : ''}`,
  }
}

function resultFromStatus(name: string, status: number, body: string): ProbeResult {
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

/** Never rejects. Of two headers whose names differ only in case, the later one is sent. */
export async function probeModelList(
  name: string,
  url: string,
  given: Record<string, string>,
): Promise<Probe> {
  const headers = new Headers()
  for (const [header, value] of Object.entries(given)) headers.set(header, value)
  const signal = AbortSignal.timeout(TIMEOUT_MS)
  try {
    // A redirect would take the key along to another host.
    const response = await fetch(url, { headers, redirect: 'manual', signal })
    const { text: body, isCut } = await readStart(response, response.ok ? MAX_LIST_BYTES : MAX_ERROR_BYTES)
    if (response.ok && (isCut || hasMoreValuesThan(MAX_LIST_VALUES, body))) {
      const detail = `The provider ${name} answers a request for its models with more than can be read.`
      return () => ({ status: 'unknown', detail, fix: 'Send a message to find out.' })
    }
    const listed = response.ok ? namesIn(parseJson(body)) : undefined
    return (model) =>
      listed ? resultFromList(name, listed, model) : resultFromStatus(name, response.status, body)
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error
    const reason =
      explainConnectionFailure(error) ?? (Predicate.hasProperty(cause, 'code') ? cause.code : cause)
    const where = `The provider ${name}, at ${new URL(url).host},`
    const fix = `Start it, or correct providers.${name}.baseUrl, or let the runtime reach it.`
    return () =>
      signal.aborted
        ? { status: 'down', detail: `${where} did not answer in ${TIMEOUT_MS / 1000} s.`, fix }
        : { status: 'down', detail: `${where} cannot be reached (${reason}).`, fix, isConclusive: true }
  }
}
