/** How a call of an HTTP tool or of an OpenAPI operation is checked and sent. Each try is one request. */
import {
  connectionNameOf,
  type SourceAuth,
  type Tool,
  type ToolContext,
  type ToolEffect,
  ToolRefusal,
} from '@turnkeep/contracts'
import { addCredential, throwIfCredentialRefused } from '../credentials.ts'
import { type FilledRequest, fillRequest, type RequestTemplate, UnsendableArgument } from './request.ts'
import { resultOfResponse, withHeaderFacts } from './results.ts'
import { send } from './send.ts'
import { escapeForUrl } from './styles.ts'

export interface Endpoint {
  /** The key of its entry in the config. */
  source: string
  template: RequestTemplate
  effect: ToolEffect | undefined
  headers: Record<string, string>
  auth: SourceAuth | undefined
  /** The cookie that takes the token, in place of what `auth` says. */
  tokenCookie?: string | undefined
  /** The result is the body alone, even if that is empty. */
  isBodyOnly?: boolean
  /** The headers that Turnkeep adds to the finished request. */
  ownHeaders(context: ToolContext, request: FilledRequest): Record<string, string>
}

export function inLowerCase(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]))
}

function tryToFill(...given: Parameters<typeof fillRequest>): FilledRequest | UnsendableArgument {
  try {
    return fillRequest(...given)
  } catch (error) {
    if (error instanceof UnsendableArgument) return error
    throw error
  }
}

/** The request's headers. It also adds a token that belongs in the query to the request's URL. */
function authorise(endpoint: Endpoint, request: FilledRequest, context: ToolContext): Record<string, string> {
  const [{ auth, tokenCookie }, { credential }] = [endpoint, context]
  const headers = { ...request.headers, ...inLowerCase(endpoint.headers) }
  if (auth && credential && !tokenCookie) addCredential(auth, credential, request.url, headers)
  const token =
    tokenCookie && credential && `${tokenCookie}=${credential.replace(/[\s",;\\]/g, escapeForUrl)}`
  const cookie = [token, headers.cookie, request.cookies].filter(Boolean).join('; ')
  return {
    ...headers,
    ...(cookie && { cookie }),
    ...(request.body && { 'content-type': request.body.contentType }),
    ...endpoint.ownHeaders(context, request),
  }
}

/** The parts of a tool that come from its endpoint. */
export function callsTo(endpoint: Endpoint): Omit<Tool, 'name' | 'description' | 'input'> {
  const { source, template, auth } = endpoint
  const { method } = template
  const effect = endpoint.effect ?? (method === 'GET' || method === 'HEAD' ? 'read' : 'unsafe')
  return {
    effect,
    connection: connectionNameOf(source, auth),
    takesLongIntegers: true,
    finishesAfterCancel: effect !== 'read',
    async check(input) {
      // Only parameters can be unsendable, so the body is not written twice.
      const request = tryToFill({ ...template, body: undefined }, input)
      return request instanceof UnsendableArgument
        ? [{ path: [request.argument], message: request.message }]
        : []
    },
    async run(input, context) {
      const request = tryToFill(template, input)
      if (request instanceof UnsendableArgument)
        throw new ToolRefusal(`${request.argument} ${request.message}.`)
      const headers = authorise(endpoint, request, context)
      const answer = await send(request.url, {
        method,
        headers,
        body: request.body?.text,
        signal: context.signal,
      })
      if (auth) throwIfCredentialRefused(answer.status, answer.headers['www-authenticate'])
      if (answer.status === 202 && context.callbackUrl) return 'pending'
      const result = resultOfResponse(answer)
      return endpoint.isBodyOnly ? result : withHeaderFacts(result, answer)
    },
  }
}
