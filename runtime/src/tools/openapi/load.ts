/** Gets an OpenAPI document from its file or URL, and has the pool read it. */
import { readFile, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { formatDuration, isSpecUrl, messageOf, type OpenApiConfig } from '@turnkeep/contracts'
import { runTask } from '../../pool/pool.ts'
import type { TaskOwner } from '../../pool/shares.ts'
import { send } from '../http/send.ts'
import type { Namespace } from '../mcp/names.ts'
import type { Operations, ReadSettings } from './operations.ts'

const MAX_BYTES = 33_554_432
const TOO_LARGE = 'It is larger than 32 MiB.'
const DOWNLOAD_MS = 30_000
const READ_MS = 60_000

async function readSpecFile(path: string): Promise<Uint8Array> {
  const stats = await stat(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(code === 'ENOENT' ? `There is no file ${path}.` : `${path} cannot be read (${code}).`)
  })
  if (!stats.isFile()) throw new Error(`${path} is not a file.`)
  if (stats.size > MAX_BYTES) throw new Error(TOO_LARGE)
  return readFile(path)
}

/** The config's headers are for the API, so they are sent only if the document is at the API's origin. */
async function download(
  { spec, baseUrl = spec, headers }: OpenApiConfig,
  userAgent: string,
  stop: AbortSignal,
): Promise<Uint8Array> {
  const url = new URL(spec)
  const timeout = AbortSignal.timeout(DOWNLOAD_MS)
  const answer = await send(url, {
    method: 'GET',
    headers: {
      'user-agent': userAgent,
      ...(url.origin === new URL(baseUrl).origin && headers),
      accept: '*/*',
    },
    signal: AbortSignal.any([stop, timeout]),
    maxBytes: MAX_BYTES,
  }).catch((error: unknown) => {
    throw timeout.aborted ? new Error(`It did not arrive within ${formatDuration(DOWNLOAD_MS)}.`) : error
  })
  const {
    status,
    headers: { location },
  } = answer
  if (status >= 300 && location)
    throw new Error(
      `Its address redirects to ${location.replace(/\?.*/s, '').slice(0, 200)}. Give the final address.`,
    )
  if (status !== 200) throw new Error(`Its address answered HTTP ${status}.`)
  if (answer.cut) throw new Error(TOO_LARGE)
  return answer.body
}

export function readSettingsOf(config: OpenApiConfig, namespace: Namespace): ReadSettings {
  const { spec, baseUrl, include, exclude, headers, auth } = config
  const { header: tokenHeader, query: tokenQuery } = auth?.type === 'token' ? auth : {}
  const specUrl = isSpecUrl(spec) ? spec : undefined
  return {
    namespace,
    specUrl,
    baseUrl,
    include,
    exclude,
    headers: Object.keys(headers),
    tokenHeader,
    tokenQuery,
  }
}

export interface ApiSetup {
  name: string
  config: OpenApiConfig
  settings: ReadSettings
  /** The config's folder. */
  folder: string
  userAgent: string
}

/** Rejects with a sentence about the document. */
export async function loadOperations(
  { name, config, settings, folder, userAgent }: ApiSetup,
  signal: AbortSignal,
): Promise<Operations> {
  const bytes = await (settings.specUrl
    ? download(config, userAgent, signal)
    : readSpecFile(resolve(folder, config.spec)))
  const owner: TaskOwner = { workspace: `openapi:${name}`, principal: { kind: 'service', name, role: 'app' } }
  const read = await runTask(
    'readOpenApi',
    { bytes, settings },
    { owner, deadlineMs: READ_MS, signal },
  ).catch((error: unknown) => `It could not be read, because ${messageOf(error)}.`)
  if (typeof read === 'string') throw new Error(read)
  return read
}
