/** Tokens from Microsoft Entra ID, for an application with a secret or for the machine's own identity. */
import { createHttpHeaders, type HttpClient } from '@azure/core-rest-pipeline'
import {
  ClientSecretCredential,
  DefaultAzureCredential,
  getBearerTokenProvider,
  type TokenCredential,
} from '@azure/identity'
import { explainConnectionFailure, type ProviderConfigOf } from '@turnkeep/contracts'
import { Agent, getGlobalDispatcher, request as send } from 'undici'
import { type Credentials, TOKEN_TIMEOUT_MS } from '../cloud/credentials.ts'

/** Only a managed identity's endpoint uses plain HTTP. It is on the machine's own network, where no proxy reaches. */
const direct = new Agent()

/** Takes the SDK's requests through the global dispatcher, and so through any proxy. */
const httpClient: HttpClient = {
  async sendRequest(request) {
    const { url, method, headers, body, timeout } = request
    const answer = await send(url, {
      method,
      headers: headers.toJSON(),
      body: typeof body === 'string' ? body : null,
      signal: AbortSignal.timeout(timeout || TOKEN_TIMEOUT_MS),
      dispatcher: url.startsWith('https:') ? getGlobalDispatcher() : direct,
    })
    const received = Object.entries(answer.headers).map(([name, value]) => [name, String(value)])
    return {
      request,
      status: answer.statusCode,
      headers: createHttpHeaders(Object.fromEntries(received)),
      bodyAsText: await answer.body.text(),
    }
  },
}

/** `httpClient` never uses this. Without it the SDK would read HTTPS_PROXY itself, and fail on one with no scheme. */
const proxyOptions = { host: 'http://127.0.0.1', port: 1 }

function credentialOf(
  { tenantId, clientId, clientSecret, loginUrl }: ProviderConfigOf<'azure'>,
  httpClient: HttpClient,
): TokenCredential {
  if (!tenantId || !clientId || !clientSecret) return new DefaultAzureCredential({ httpClient, proxyOptions })
  return new ClientSecretCredential(tenantId, clientId, clientSecret, {
    httpClient,
    proxyOptions,
    // Without these, AZURE_AUTHORITY_HOST would say where the secret goes, and the public cloud would be asked about it.
    authorityHost: loginUrl,
    disableInstanceDiscovery: true,
  })
}

export function entraCredentials(config: ProviderConfigOf<'azure'>): Credentials {
  // Azure Government and Azure in China each have an audience of their own.
  const domain = /\.azure(?:-api)?\.(us|cn)$/.exec(new URL(config.baseUrl).hostname)?.[1] ?? 'com'
  const scope = `https://cognitiveservices.azure.${domain}/.default`
  // The SDK drops the cause of a failed request, such as a proxy's refusal.
  let blocked: unknown
  const sendRequest: HttpClient['sendRequest'] = (request) => {
    blocked = undefined
    return httpClient.sendRequest(request).catch((error: unknown) => {
      if (explainConnectionFailure(error)) blocked = error
      throw error
    })
  }
  const token = getBearerTokenProvider(credentialOf(config, { sendRequest }), scope)
  return async () => ({
    authorization: `Bearer ${await token().catch((error) => Promise.reject(blocked ?? error))}`,
  })
}
