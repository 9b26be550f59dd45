import { z } from 'zod'
import { ToolName } from '../tool.ts'
import { withoutEndSlash } from '../url.ts'
import { type AgentConfig, AgentSettings, DEFAULT_WORKSPACE, splitModel } from './agents.ts'
import { checkWorkflows, WorkflowConfig } from './board.ts'
import { WorkspaceConfig } from './budgets.ts'
import { BuiltinConfig } from './builtin.ts'
import { checkConnections } from './connections.ts'
import { modelFacts } from './known-models.ts'
import { McpServers } from './mcp.ts'
import { EmbeddingsConfig } from './memory.ts'
import { checkOpenApi, OpenApiConfig } from './openapi.ts'
import { MetricsConfig, TracingConfig, TrustedProxies } from './operating.ts'
import { checkOutgoingWebhooks, OutgoingWebhookConfig } from './outgoing-webhooks.ts'
import { type FindListing, ProviderConfig } from './providers.ts'
import { checkReferences } from './references.ts'
import { RetentionConfig } from './retention.ts'
import { checkSchedules, HeartbeatConfig, ScheduleConfig } from './schedules.ts'
import { checkSignIn, SignInConfig } from './sign-in.ts'
import { checkSurfaces, Surfaces } from './surfaces.ts'
import { ExecutorConfig, ToolConfig } from './tools.ts'
import { Count, Duration, HttpUrl, Name, numeric } from './values.ts'
import { checkWebhooks, Webhooks } from './webhooks.ts'

const BaseUrl = HttpUrl.transform(withoutEndSlash)

const Limits = z.strictObject({
  messageBytes: numeric(z.int().min(1).max(16_777_216))
    .default(1_048_576)
    .describe('The size of one message in UTF-8.'),
  attachmentBytes: numeric(z.int().min(0).max(16_777_216))
    .default(8_388_608)
    .describe('The size of one message’s attachments together.'),
  queuedMessages: Count.default(500).describe('Messages that may wait in one conversation.'),
  requestsPerMinute: Count.default(3000).describe('For each token, on each gateway.'),
  refusalsPerMinute: Count.default(300).describe('Requests with no valid credential, for each address.'),
})

const Runtime = z.strictObject({
  slots: Count.default(256).describe('Turns that one process runs at a time.'),
  shutdownGrace: Duration.prefault('20s').describe('How long a stopping process lets running tools finish.'),
})

const Sections = z.strictObject({
  providers: z.record(Name, ProviderConfig).default({}),
  agents: z
    .record(Name, AgentSettings)
    .refine((agents) => Object.keys(agents).length > 0, 'Name at least one agent'),
  tools: z.record(ToolName, ToolConfig).default({}),
  builtin: BuiltinConfig.prefault({}),
  mcpServers: McpServers,
  openapi: z.record(Name, OpenApiConfig).default({}),
  executors: z.record(Name, ExecutorConfig).default({}).describe('By the name of the executor’s token.'),
  workflows: z.record(Name, WorkflowConfig).default({}),
  surfaces: Surfaces,
  webhooks: Webhooks,
  outgoingWebhooks: z.record(Name, OutgoingWebhookConfig).default({}),
  embeddings: EmbeddingsConfig.optional().describe('With a model, search also goes by meaning.'),
  schedules: z.record(Name, ScheduleConfig).default({}),
  heartbeats: z.record(Name, HeartbeatConfig).default({}).describe('By the name of the agent.'),
  workspaces: z.record(Name, WorkspaceConfig).default({}),
  publicUrl: BaseUrl.optional().describe(
    'The address at which other services reach a gateway, for callbacks.',
  ),
  consoleUrl: BaseUrl.optional().describe('Where people reach the console, if not at publicUrl.'),
  trustedProxies: TrustedProxies,
  allowedOrigins: z
    .array(HttpUrl.transform((url) => new URL(url).origin))
    .default([])
    .describe('Web origins whose pages may call the API.'),
  signIn: SignInConfig.prefault({}),
  retention: RetentionConfig.prefault({}),
  limits: Limits.prefault({}),
  runtime: Runtime.prefault({}),
  metrics: MetricsConfig.prefault({}),
  tracing: TracingConfig.optional(),
})

type Sections = Omit<z.infer<typeof Sections>, 'providers'> & { providers: Record<string, ProviderConfig> }

/** Checks what involves more than one section, and gives each agent its window. */
function complete(sections: Sections, context: z.RefinementCtx) {
  for (const mistake of checkReferences(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkSurfaces(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkSchedules(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkWorkflows(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkWebhooks(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkConnections(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkOpenApi(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkSignIn(sections)) context.addIssue({ code: 'custom', ...mistake })
  for (const mistake of checkOutgoingWebhooks(sections)) context.addIssue({ code: 'custom', ...mistake })
  const agents = Object.entries(sections.agents).map(([name, agent]): [string, AgentConfig] => {
    const { provider, model } = splitModel(agent.model)
    const known = Object.hasOwn(sections.providers, provider) && sections.providers[provider]
    const contextWindow = agent.contextWindow ?? (known ? modelFacts(known, model).contextWindow : 0)
    return [name, { ...agent, contextWindow }]
  })
  return { ...sections, agents: Object.fromEntries(agents) }
}

/** A config that knows of its models only what it states, and their families. See `configWith`. */
export const Config = Sections.transform(complete)
export type Config = z.infer<typeof Config>
export type ConfigInput = z.input<typeof Config>

/**
 * A config whose models also have the windows and prices of the catalogue. The catalogue is large, so the caller imports
 * it, from `@turnkeep/contracts/catalogue`, and only for a config that can use it.
 */
export function configWith(
  listingsOf: (provider: ProviderConfig) => FindListing | undefined,
): z.ZodType<Config, ConfigInput> {
  return Sections.transform((sections, context) => {
    const providers = Object.entries(sections.providers).map(([name, provider]) => [
      name,
      { ...provider, findListing: listingsOf(provider) },
    ])
    return complete({ ...sections, providers: Object.fromEntries(providers) }, context)
  })
}

/** What runs when there is no config file. */
export const demoConfig: ConfigInput = {
  providers: { demo: { type: 'demo' } },
  agents: { demo: { model: 'demo/scripted', tools: { ask: ['demo_refund'] } } },
}

export function consoleUrlOf(config: Config): string | undefined {
  return config.consoleUrl ?? config.publicUrl
}

export function findAgent(config: Config, name: string): AgentConfig | undefined {
  return Object.hasOwn(config.agents, name) ? config.agents[name] : undefined
}

/** The workspaces that have an agent. The default agent's workspace is first. */
export function workspacesOf(config: Config): [string, ...string[]] {
  const [first = DEFAULT_WORKSPACE, ...rest] = new Set(Object.values(config.agents).map((a) => a.workspace))
  return [first, ...rest]
}
