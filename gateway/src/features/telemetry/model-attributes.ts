/** Describes a model in the words of OpenTelemetry's conventions for generative AI. */
import { type Config, splitModel } from '@turnkeep/contracts'

/** The conventions' names for providers, by their type in the config. */
const NAMES_BY_TYPE: Record<string, string> = {
  openai: 'openai',
  anthropic: 'anthropic',
  google: 'gcp.gemini',
  azure: 'azure.ai.openai',
  vertex: 'gcp.vertex_ai',
  bedrock: 'aws.bedrock',
}

const NAMES_BY_HOST: Record<string, string> = {
  'api.deepseek.com': 'deepseek',
  'api.groq.com': 'groq',
  'api.mistral.ai': 'mistral_ai',
  'api.openai.com': 'openai',
  'api.perplexity.ai': 'perplexity',
  'api.x.ai': 'x_ai',
}

export interface ModelAttributes extends Record<string, string | number | undefined> {
  'gen_ai.operation.name': string
  'gen_ai.provider.name': string
  'gen_ai.request.model': string
}

/** `reference` is `provider/model`. A provider that the conventions do not know has its name in the config. */
export function modelAttributes({ providers }: Config, reference: string): ModelAttributes {
  const { provider, model } = splitModel(reference)
  const settings = providers[provider]
  const type: string = settings?.type ?? ''
  const url = settings && 'baseUrl' in settings && settings.baseUrl ? new URL(settings.baseUrl) : undefined
  const isGemini = type === 'google' || (type === 'vertex' && !model.startsWith('claude'))
  return {
    'gen_ai.operation.name': isGemini ? 'generate_content' : 'chat',
    'gen_ai.provider.name': NAMES_BY_HOST[url?.hostname ?? ''] ?? NAMES_BY_TYPE[type] ?? provider,
    'gen_ai.request.model': model,
    'server.address': url?.hostname,
    'server.port': url && (Number(url.port) || (url.protocol === 'https:' ? 443 : 80)),
  }
}
