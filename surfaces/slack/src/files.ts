/** Downloads and uploads files. Their URLs come from the network, so each is checked before it is used. */
import { createHash } from 'node:crypto'
import { type IncomingFile, type Place, SurfaceRefusal, type ToolFile } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { ADD_SCOPE } from './scopes.ts'

const MAX_REDIRECTS = 5
const SLACK_HOST = /(^|\.)slack(-gov|-edge|-files)?\.com$/

export const SlackFile = z.object({
  id: z.string().catch(''),
  name: z.string().catch('file'),
  title: z.string().catch(''),
  mimetype: z.string().optional().catch(undefined),
  mode: z.string().optional().catch(undefined),
  size: z.number().optional().catch(undefined),
  url_private: z.string().optional().catch(undefined),
  url_private_download: z.string().optional().catch(undefined),
})
export type SlackFile = z.infer<typeof SlackFile>

export function isSlackUrl(url: URL, apiUrl: string | undefined): boolean {
  if (apiUrl !== undefined && url.origin === new URL(apiUrl).origin) return true
  return url.protocol === 'https:' && url.port === '' && SLACK_HOST.test(url.hostname)
}

const FileInfo = z.object({ file: SlackFile })

async function download(api: Api, stub: SlackFile, signal: AbortSignal): Promise<Response> {
  const { config } = api
  // In a channel that is shared with another organisation, an event gives only the file's id.
  const hasUrl = stub.url_private_download ?? stub.url_private
  const file = hasUrl ? stub : (await api.read(FileInfo, 'files.info', { file: stub.id }, signal)).file
  const source = file.url_private_download ?? file.url_private
  if (source === undefined) throw new Error('Slack gave no address for the file.')
  const headers = { authorization: `Bearer ${config.botToken}` }
  let url = new URL(source)
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!isSlackUrl(url, config.apiUrl)) throw new Error(`The file is at ${url.host}, which is not Slack.`)
    const response = await fetch(url, { headers, redirect: 'manual', signal })
    const next = response.status >= 300 && response.status < 400 && response.headers.get('location')
    // To a token that may not read files, Slack serves its sign-in page with a 200.
    const isPage = response.headers.get('content-type')?.startsWith('text/html')
    const isSignIn = response.ok && isPage && file.mimetype !== 'text/html' && !/\.html?$/i.test(file.name)
    if (!next && !isSignIn) return response
    await response.body?.cancel()
    if (!next) throw new Error(`Slack withheld the file. The bot token needs files:read. ${ADD_SCOPE}`)
    url = new URL(next, url)
  }
  throw new Error('The file’s address redirects too often.')
}

export function incomingFile(api: Api, file: SlackFile): IncomingFile {
  const { name, mimetype: mediaType, size: bytes } = file
  return { name, mediaType, bytes, fetch: (signal) => download(api, file, signal) }
}

/** A file cannot carry metadata, so its title ends with this mark, by which a retry finds it. */
export function fileMark(key: string): string {
  return `(${createHash('sha256').update(key).digest('hex').slice(0, 6)})`
}

const Upload = z.object({ upload_url: z.url(), file_id: z.string() })

/** Returns the file's id. Nobody sees the file before the last step. */
export async function uploadFile(
  api: Api,
  { channel, thread }: Place,
  { name, data, key }: ToolFile & { key: string },
  signal: AbortSignal,
): Promise<string> {
  const wanted = { filename: name, length: data.byteLength }
  const { upload_url, file_id: id } = await api.read(Upload, 'files.getUploadURLExternal', wanted, signal)
  const url = new URL(upload_url)
  if (!isSlackUrl(url, api.config.apiUrl))
    throw new SurfaceRefusal(`The upload was to go to ${url.host}, which is not Slack.`)
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/octet-stream' },
    body: data,
    redirect: 'manual',
    signal,
  })
  await response.body?.cancel()
  if (!response.ok) throw new Error(`Slack answered the upload with HTTP ${response.status}.`)
  const files = [{ id, title: `${name} ${fileMark(key)}` }]
  await api.call('files.completeUploadExternal', { files, channel_id: channel, thread_ts: thread }, signal)
  return id
}
