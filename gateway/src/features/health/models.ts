/** How each of the config's models is, as seen from this process. */
import { type Config, type Health, splitModel } from '@turnkeep/contracts'
import { probeProvider, redact } from '@turnkeep/runtime'
import type { LastCall } from '../telemetry/telemetry.ts'

/** For this long, a real call says more than a list of models. */
const RECENT_MS = 30_000

function verdictOnCall({ outcome }: LastCall, provider: string): Health {
  if (outcome === 'ok') return { status: 'ok', detail: null, fix: null }
  const detail = `Its last call failed with ${outcome}.`
  if (outcome === 'model_rate_limited')
    return { status: 'degraded', detail, fix: 'Raise the provider’s quota, or give the agent a fallback.' }
  const fix =
    outcome === 'model_unauthorized'
      ? `Correct providers.${provider}.apiKey.`
      : 'The runtime’s log has the provider’s answer. A fallback would keep the agent working.'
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
    const own = references.filter((reference) => splitModel(reference).provider === name)
    if (own.length === 0) return []
    const verdictOn = await probeProvider(name, config)
    return own.map((reference): [string, Health] => {
      const { isSure, ...probed } = verdictOn(splitModel(reference).model)
      const call = lastCalls.get(reference)
      if (!isSure && call && performance.now() - call.endedAt < RECENT_MS)
        return [reference, verdictOnCall(call, name)]
      return [reference, { ...probed, detail: probed.detail && redact(probed.detail, secrets) }]
    })
  })
  return Object.fromEntries((await Promise.all(examine)).flat())
}
