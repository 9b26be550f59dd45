/** A tool source, such as the MCP servers, offers tools. That grants nothing: the agent's policy decides each call. */
import type { AgentConfig, Config, DefinedTool, Provider, RuntimeReport, Tool } from '@turnkeep/contracts'
import type { TurnInfo } from '../host.ts'
import type { CredentialLink } from './credentials.ts'
import type { ExecutorLink } from './executors/link.ts'

/** Where a config came from. */
export interface ConfigOrigin {
  /** Relative paths in the config start here. */
  folder: string
  /** What no tool may reach: the config, files of variables and the data folder. */
  privatePaths: readonly string[]
  /** The variables that the config used, and those of each `envFile`, by name. */
  variables: Readonly<Record<string, string>>
  /** The implementations of the config's entries of the type `code`, by name. */
  code?: { tools?: Record<string, DefinedTool>; providers?: Record<string, Provider> }
}

export interface SourceContext extends ConfigOrigin {
  config: Config
  version: string
  /** The same object across a node's config reloads. A source uses it as the key for what it keeps open across them. */
  node?: object
  /** `log` and `alert` redact secrets. Never pass a user's text to either. */
  log(level: 'debug' | 'info' | 'warn', sentence: string, fields?: Record<string, string | number>): void
  /** Raises an alert about `subject`, or closes it when `problem` is null. */
  alert(subject: string, problem: string | null): void
  /** Publishes this node's value of a fact, and returns the values that the other living nodes have published. */
  compareWithPeers(fact: string, value: string): Promise<string[]>
  executors: ExecutorLink
  credentials: CredentialLink
}

export type Inventory = Pick<RuntimeReport, 'tools' | 'unusable' | 'skillProblems' | 'mcpServers' | 'openapi'>

/** What decides which tools a turn is offered. */
export type Offeree = Pick<
  TurnInfo,
  'workspaceId' | 'agent' | 'principal' | 'scope' | 'toolLists' | 'call'
> & {
  route: Pick<TurnInfo['route'], 'surface'>
}

/** What a source has for one step of a turn. */
export interface Offer {
  tools: readonly Tool[]
  /** They go after the agent's instructions. */
  instructions: readonly string[]
  /** Takes a call of a tool that may exist, but cannot be listed before someone has connected. It is never offered. */
  standInFor?(name: string): Tool | undefined
}

export interface ToolSource {
  /** Called before each step, so it must return quickly, and list the tools in a stable order. */
  tools(agent: AgentConfig): readonly Tool[] | Promise<readonly Tool[]>
  /** Goes after the agent's instructions. */
  instructions?(agent: AgentConfig): string | undefined
  /** For a source whose tools depend on whose turn it is. A turn gets this in place of `tools` and `instructions`. */
  offerTo?(turn: Offeree): Promise<Offer>
  /** The health of the source's MCP servers, with secrets redacted. */
  servers?(): Inventory['mcpServers']
  /** The health of the source's OpenAPI documents, with secrets redacted. */
  apis?(): NonNullable<Inventory['openapi']>
  /** The source's tools that cannot run now, each with the reason. */
  unusable?(): [name: string, reason: string][]
  /** For each agent that has any. */
  skillProblems?(): [agent: string, problems: string[]][]
  close?(): Promise<void>
}

/** Undefined when the config does not use the source. Throws a `SetupError` for a mistake in the config. */
export type OpenSource = (context: SourceContext) => Promise<ToolSource | undefined>
