/** The health of each of the config's models, as seen from this process. */
import { type Config, type Health, splitModel } from '@turnkeep/contracts'
import { probeProvider, redact } from '@turnkeep/runtime'
import type { LastCall } from '../telemetry/telemetry.ts'

/** For this long after a real model call, its outcome overrides a probe that was inconclusive. */
const MAX_CALL_AGE_MS = 30_000

function healthFromLastCall({ outcome }: LastCall, provider: string): Health {
  if (outcome === 'ok') return { status: 'ok', detail: null, fix: null }
  const detail = `Its last call failed with ${outcome}.`
  if (outcome === 'model_rate_limited')
    return { status: 'degraded', detail, fix: 'Raise the provider’s quota, or give the agent a fallback.' }
  const fix =
    outcome === 'model_unauthorized'
      ? `Correct providers.${provider}.apiKey, or the identity that it uses.`
      : 'The failed turn’s diagnostic and the runtime’s log have the provider’s answer. A fallback would keep the agent working.'
  return { status: 'down', detail, fix }
}

export async function examineModels(
  { agents, embeddings, providers }: Config,
  secrets: readonly string[],
  lastCalls: ReadonlyMap<string, LastCall> = new Map(),
): Promise<Record<string, Health>> {
  const used = Object.values(agents).flatMap(({ model, fallbacks }) => [model, ...fallbacks])
  const references = [...new Set(embeddings ? [...used, embeddings.model] : used)]
  const examine = Object.entries(providers).map(async ([name, config]) => {
    const providerModels = references.filter((reference) => splitModel(reference).provider === name)
    if (providerModels.length === 0) return []
    const probeResultOf = await probeProvider(
      name,
      config,
      providerModels.map((reference) => splitModel(reference).model),
    )
    return providerModels.map((reference): [string, Health] => {
      const { isConclusive, ...probed } = probeResultOf(splitModel(reference).model)
      const call = lastCalls.get(reference)
      if (!isConclusive && call && performance.now() - call.endedAt < MAX_CALL_AGE_MS)
        return [reference, healthFromLastCall(call, name)]
      return [reference, { ...probed, detail: probed.detail && redact(probed.detail, secrets) }]
    })
  })
  return Object.fromEntries((await Promise.all(examine)).flat())
}
