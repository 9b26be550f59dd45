/**
 * The SDK finds the address and the credentials, and writes and signs each request. The request is sent from here,
 * because the SDK's own connections pass by the global dispatcher, and it reads a response of any size.
 */
import {
  BedrockRuntimeClient,
  type BedrockRuntimeClientConfig,
  type ConverseStreamCommand,
  type InvokeModelCommand,
} from '@aws-sdk/client-bedrock-runtime'
import { fromIni } from '@aws-sdk/credential-provider-ini'
import { buildQueryString, HttpRequest, HttpResponse } from '@smithy/core/protocols'
import type { ProviderConfigOf } from '@turnkeep/contracts'
import { memoize } from 'effect/Function'
import { request as send } from 'undici'
import { fetchWith, fromSignInFailure, TOKEN_TIMEOUT_MS, usesIdentity } from '../cloud/credentials.ts'

export type BedrockConfig = ProviderConfigOf<'bedrock'>

/** The SDK signs every request. For a server that is given no credentials it gets this, which is removed again. */
const NO_KEY = 'none'

function urlOf({ protocol, hostname, port, path, query }: HttpRequest): string {
  const search = buildQueryString(query)
  return `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${search && `?${search}`}`
}

const textOf = (body: string | Uint8Array | undefined): string | undefined =>
  body instanceof Uint8Array ? new TextDecoder().decode(body) : body

/** For the SDK's own requests, such as one to assume a role. They go through the global dispatcher. */
const requestHandler = {
  async handle(request: HttpRequest): Promise<{ response: HttpResponse }> {
    const { method, headers, body } = request
    const signal = AbortSignal.timeout(TOKEN_TIMEOUT_MS)
    const answer = await send(urlOf(request), { method, headers, body: textOf(body), signal })
    const received = Object.entries(answer.headers).map(([name, value]) => [name, String(value)])
    const response = new HttpResponse({ ...answer, headers: Object.fromEntries(received) })
    return { response }
  },
}

function signInOf(config: BedrockConfig): BedrockRuntimeClientConfig {
  const { apiKey, accessKeyId, secretAccessKey, sessionToken, profile } = config
  const signed = { authSchemePreference: ['sigv4'] }
  if (accessKeyId && secretAccessKey)
    return { ...signed, credentials: { accessKeyId, secretAccessKey, sessionToken } }
  // The default chain would go on to the machine's role if the profile failed.
  if (profile) return { ...signed, credentials: fromIni({ profile, clientConfig: { requestHandler } }) }
  if (!apiKey && usesIdentity(config)) return signed
  return { authSchemePreference: ['httpBearerAuth'], token: { token: apiKey || NO_KEY } }
}

/** One for each config, so that calls, probes and embeddings share temporary credentials. */
const clientOf = memoize(
  (config: BedrockConfig) =>
    new BedrockRuntimeClient({
      ...signInOf(config),
      requestHandler,
      // Whatever is left out here the SDK reads from AWS_* variables and the home folder.
      region: config.region,
      endpoint: config.baseUrl,
      ignoreConfiguredEndpointUrls: true,
      useFipsEndpoint: false,
      useDualstackEndpoint: false,
      defaultsMode: 'standard',
      retryMode: 'standard',
      maxAttempts: 1,
    }),
)

type Command = ConverseStreamCommand | InvokeModelCommand

/** Runs the command up to the step at which the SDK would send it. */
function sign(config: BedrockConfig, command: Command): Promise<HttpRequest> {
  // The two commands differ only in types that are not used here.
  const stopped = command as InvokeModelCommand
  return new Promise((resolve, reject) => {
    stopped.middlewareStack.add(
      () =>
        async ({ request }) => {
          if (HttpRequest.isInstance(request)) resolve(request)
          return { response: {}, output: { $metadata: {} } as never }
        },
      { step: 'deserialize', priority: 'high' },
    )
    clientOf(config)
      .send(stopped)
      .catch((error) => reject(fromSignInFailure(error)))
  })
}

/** Gives the response with its body unread, whatever its status. */
export async function post(config: BedrockConfig, command: Command, signal: AbortSignal): Promise<Response> {
  const request = await sign(config, command)
  const { host: _, ...signed } = request.headers
  const headers = Object.fromEntries(new Headers(signed))
  if (headers.authorization === `Bearer ${NO_KEY}`) delete headers.authorization
  const init = { method: request.method, headers: config.headers, body: textOf(request.body), signal }
  return fetchWith(async () => headers)(urlOf(request), init)
}
