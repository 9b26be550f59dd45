/**
 * A health probe for a cloud, which has no list of the models that a caller may use. Each model is sent a request with
 * no prompt, which costs nothing. A cloud checks the credentials, the permission and the model's name before the body,
 * so a complaint about the body shows that those are right.
 */
import { quote } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { readStart } from '../../bodies.ts'
import { fromBrokenConnection } from '../../http-errors.ts'
import { MAX_ERROR_BYTES } from '../../limits.ts'
import { ModelError } from '../../model-error.ts'
import type { Probe, ProbeResult } from '../adapter.ts'

/** It includes the wait for a first token. */
const TIMEOUT_MS = 5000

/** Answers with the status 400 that are not about the body. */
const WRONG_KEY = /API.key/i
const WRONG_MODEL = /unknown.model|model identifier|inference profile|not servable/i

export type PostEmpty = (model: string, signal: AbortSignal) => Promise<Response>

const down = (detail: string, fix: string): ProbeResult => ({ status: 'down', detail, fix })

function resultOfAnswer(name: string, model: string, status: number, text: string): ProbeResult {
  const isAbout = (subject: RegExp): boolean => status === 400 && subject.test(text)
  if (status === 401 || status === 403 || isAbout(WRONG_KEY)) {
    return down(
      `The provider ${name} refuses the credentials for ${quote(model)}.`,
      `Correct them under providers.${name}, or give their identity access to the model.`,
    )
  }
  if (status === 404 || isAbout(WRONG_MODEL)) {
    return down(
      `The provider ${name} does not serve ${quote(model)} under that name.`,
      'Use the name of the deployment, model or inference profile, as the cloud lists it for that region.',
    )
  }
  if (status === 400) return { status: 'ok', detail: null, fix: null }
  const detail = `The provider ${name} answers an empty request for ${quote(model)} with ${status}.`
  if (status === 429)
    return { status: 'degraded', detail, fix: 'Raise its quota, or give the agent a fallback.' }
  if (status >= 500) return down(detail, 'Look at the cloud’s status page.')
  return {
    status: 'unknown',
    detail,
    fix: `Send a message to find out. If that fails, check providers.${name}.`,
  }
}

function probeModel(name: string, model: string, post: PostEmpty): Effect.Effect<ProbeResult> {
  const fix = `Check providers.${name}, and let the runtime reach the cloud.`
  return Effect.tryPromise({
    async try(signal) {
      const response = await post(model, signal)
      return resultOfAnswer(name, model, response.status, (await readStart(response, MAX_ERROR_BYTES)).text)
    },
    catch: (error) => (error instanceof ModelError ? error : fromBrokenConnection(error)),
  }).pipe(
    Effect.catch(({ diagnosis }) =>
      Effect.succeed(down(`The provider ${name} cannot be used. ${diagnosis}`, fix)),
    ),
    Effect.timeoutOrElse({
      duration: TIMEOUT_MS,
      orElse: () =>
        Effect.succeed(down(`The provider ${name} did not answer in ${TIMEOUT_MS / 1000} s.`, fix)),
    }),
  )
}

/** Never rejects. */
export async function probeWithEmptyRequests(
  name: string,
  models: readonly string[],
  post: PostEmpty,
): Promise<Probe> {
  const results = await Promise.all(models.map((model) => Effect.runPromise(probeModel(name, model, post))))
  return (model) =>
    results[models.indexOf(model)] ?? { status: 'unknown', detail: 'It was not checked.', fix: null }
}
