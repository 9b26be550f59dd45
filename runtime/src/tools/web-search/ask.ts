/** One request to a search service. No redirect is followed, since that would carry the query and the key elsewhere. */
import { findJsonExcess, isToolRefusal, ToolRefusal } from '@turnkeep/contracts'
import { reasonOfFailure, sendOnce } from '../send-once.ts'
import type { Hit, SearchService } from './services.ts'

const MAX_ANSWER_BYTES = 2_000_000
const RETRYABLE_STATUSES = [408, 429, 500, 502, 503, 504]

/** A refusal that only an operator can mend. */
export class SetupRefusal extends ToolRefusal {}

interface Asking {
  baseUrl: string
  userAgent: string
  signal: AbortSignal
}

async function send(
  service: SearchService,
  query: string,
  { baseUrl, userAgent, signal }: Asking,
): Promise<{ status: number; text: string }> {
  const { method, path, headers, body } = service.request(query)
  const response = await sendOnce(new URL(baseUrl.replace(/\/+$/, '') + path), {
    method,
    headers: { accept: 'application/json', 'user-agent': userAgent, ...headers },
    body,
    signal,
    failure: (_, error) =>
      new ToolRefusal(`${service.name} could not be reached (${reasonOfFailure(error)}).`, {
        retryable: true,
      }),
  })
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    size += chunk.length
    if (size > MAX_ANSWER_BYTES)
      throw new ToolRefusal(`${service.name} sent more than ${MAX_ANSWER_BYTES} bytes.`)
    chunks.push(chunk)
  }
  return { status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() }
}

export async function askService(service: SearchService, query: string, asking: Asking): Promise<Hit[]> {
  const { status, text } = await send(service, query, asking)
  if (status !== 200) {
    const refused = `${service.name} answered HTTP ${status}.`
    const isMisplaced = status < 400 || status === 404 || status === 405
    const problem = isMisplaced ? 'Check builtin.webSearch.baseUrl.' : service.setupProblem(status, text)
    if (problem) throw new SetupRefusal(`${refused} ${problem}`)
    throw new ToolRefusal(refused, { retryable: RETRYABLE_STATUSES.includes(status) })
  }
  const excess = findJsonExcess(text)
  if (excess) throw new ToolRefusal(`The answer of ${service.name} ${excess}.`)
  try {
    return service.read(JSON.parse(text))
  } catch (error) {
    if (isToolRefusal(error)) throw error
    throw new SetupRefusal(
      `The answer is no list of results from ${service.name}. Check builtin.webSearch.baseUrl.`,
    )
  }
}
