/** `turnkeep doctor --call`. The calls are made from this process, with the config and the keys that it can read. */
import { findAgent, quote } from '@turnkeep/contracts'
import { callAgentModels } from '@turnkeep/gateway'
import type { LoadedConfig } from '../config/load.ts'
import { manualPage } from '../manual.ts'
import { originOf } from '../serve/origin.ts'
import { version } from '../version.ts'
import { type Finding, failureFinding, makeFinding } from './finding.ts'

/** `wanted` is true for the config's first agent. */
export async function checkByCalling(
  loaded: LoadedConfig,
  dataDir: string,
  wanted: string | true,
): Promise<Finding[]> {
  const { config } = loaded
  const names = Object.keys(config.agents)
  const name = wanted === true ? (names[0] ?? '') : wanted
  const [agent, about] = [findAgent(config, name), { check: 'call', subject: name } as const]
  if (!agent)
    return [
      makeFinding(
        about,
        'fail',
        `The config has no agent ${quote(name)}.`,
        `Name one of ${names.join(', ')}.`,
      ),
    ]
  try {
    const trials = await callAgentModels({ config, origin: originOf(loaded, dataDir) }, version, agent)
    return trials.map((trial) => {
      const call = { ...about, subject: `${name} on ${trial.model}` }
      if ('diagnosis' in trial)
        return makeFinding(
          call,
          'fail',
          `${trial.diagnosis} (${trial.code})`,
          `Look it up in ${manualPage('guides/troubleshooting')}.`,
        )
      const tokens = trial.usage ? `, and counted ${trial.usage.inputTokens} tokens in the prompt` : ''
      const tools = `${trial.tools}${trial.inCatalogue ? `, and ${trial.inCatalogue} more through tool_search` : ''}`
      return makeFinding(call, 'ok', `It answered in ${trial.ms} ms${tokens}. Tools offered: ${tools}.`)
    })
  } catch (error) {
    return [failureFinding(about, error, 'Correct that key, or what it names.')]
  }
}
