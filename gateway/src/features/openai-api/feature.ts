/**
 * Serves the part of OpenAI's API that chat clients and SDKs use. A request's `model` names the agent, and each request
 * for a reply becomes an ordinary message and turn. Start reading at `chat-completions.ts`.
 */
import { type Refusal, refuse } from '../../access/refusal.ts'
import { authenticated, type HttpRoute } from '../../core/api/route.ts'
import type { Feature } from '../../core/feature.ts'
import { chatCompletions } from './chat-completions.ts'
import { renderRefusal } from './errors.ts'
import { getModels } from './models.ts'
import { cancelResponse, getResponse, responses } from './responses.ts'
import { replyRoute } from './route.ts'

const unknownPath = (): Refusal =>
  refuse(
    'not_found',
    'Of OpenAI’s API, Turnkeep serves POST /v1/chat/completions, POST /v1/responses, GET /v1/responses/{id}, ' +
      'POST /v1/responses/{id}/cancel and GET /v1/models.',
  )

const route = (method: HttpRoute['method'], path: string, handle: HttpRoute['handle']): HttpRoute => ({
  method,
  path,
  handle,
  isPublic: true,
  renderRefusal,
})

export const openAiApiFeature: Feature = {
  routes: () => [
    route('POST', '/v1/chat/completions', authenticated(replyRoute(chatCompletions))),
    route('POST', '/v1/responses', authenticated(replyRoute(responses))),
    route('GET', '/v1/responses/:id', authenticated(getResponse)),
    route('POST', '/v1/responses/:id/cancel', authenticated(cancelResponse)),
    route('GET', '/v1/models/:name?', authenticated(getModels)),
    route('ALL', '/v1/*', unknownPath),
  ],
}
