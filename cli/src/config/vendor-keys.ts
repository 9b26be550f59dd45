/** The vendors' standard variables are read here, so that their keys are in the config and count as its secrets. */
import {
  type Config,
  isVendorsOwn,
  SetupError,
  VENDOR_TYPES,
  type VendorType,
  vendors,
} from '@turnkeep/contracts'
import { checkConfig } from './check.ts'

type Variables = Readonly<Record<string, string | undefined>>

export interface FoundVendor {
  type: VendorType
  model: string
  keyVariable: string
  /** Undefined unless that variable is set. */
  baseUrlVariable: string | undefined
}

export const STARTER_INSTRUCTIONS = 'You help the team. Be brief, and say so when you do not know.'

const firstSet = (names: readonly string[], variables: Variables): string | undefined =>
  names.find((name) => variables[name]?.trim())

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The first of these vendors whose key is set. */
export function findVendor(
  variables: Variables,
  among: readonly VendorType[] = VENDOR_TYPES,
): FoundVendor | undefined {
  for (const type of among) {
    const { keyVariables, baseUrlVariable, model } = vendors[type]
    const keyVariable = firstSet(keyVariables, variables)
    if (keyVariable)
      return { type, model, keyVariable, baseUrlVariable: firstSet([baseUrlVariable], variables) }
  }
  return undefined
}

export function describeVendor({ type, model, keyVariable, baseUrlVariable }: FoundVendor): string {
  return `${type}/${model}, with the key in ${keyVariable}${baseUrlVariable ? ` and the address in ${baseUrlVariable}` : ''}`
}

/** One agent on that vendor's model, for when there is no config file. */
export async function configOfVendor(
  { type, model, keyVariable, baseUrlVariable }: FoundVendor,
  variables: Variables,
): Promise<Config> {
  const baseUrl = baseUrlVariable && variables[baseUrlVariable]?.trim()
  const result = await checkConfig({
    providers: { [type]: { type, apiKey: variables[keyVariable], baseUrl } },
    agents: { helper: { model: `${type}/${model}`, instructions: STARTER_INSTRUCTIONS } },
  })
  if (result.ok) return result.value
  const lines = result.mistakes.map(
    ({ path, message }) => `${path.at(-1) === 'baseUrl' ? baseUrlVariable : keyVariable}: ${message}`,
  )
  throw new SetupError(lines.join('\n'))
}

function withKey(provider: unknown, variables: Variables): unknown {
  if (!isMapping(provider) || provider.apiKey !== undefined) return provider
  const types = VENDOR_TYPES.filter((type) => type === provider.type && isVendorsOwn(type, provider.baseUrl))
  const found = findVendor(variables, types)
  return found ? { ...provider, apiKey: variables[found.keyVariable] } : provider
}

/** Gives each provider without an `apiKey` its vendor's key, unless its `baseUrl` would send the key elsewhere. */
export function withVendorKeys(sections: unknown, variables: Variables): unknown {
  if (!isMapping(sections) || !isMapping(sections.providers)) return sections
  const providers = Object.entries(sections.providers).map(([name, each]) => [name, withKey(each, variables)])
  return { ...sections, providers: Object.fromEntries(providers) }
}
