/** A source offers tools. Offered is not granted: the agent's policy decides each call. */
import type { AgentConfig, Config, DefinedTool, Provider, RuntimeReport, Tool } from '@turnkeep/contracts'
import type { ExecutorLink } from './executors/link.ts'

/** Where a config came from. */
export interface ConfigOrigin {
  /** Relative paths in the config start here. */
  folder: string
  /** What no tool may reach: the config, files of variables and the data folder. */
  privatePaths: readonly string[]
  /** The variables that the config used, and those of each `envFile`, by name. */
  variables: Readonly<Record<string, string>>
  /** What stands behind its entries of the type `code`, by name. */
  code?: { tools?: Record<string, DefinedTool>; providers?: Record<string, Provider> }
}

export interface SourceContext extends ConfigOrigin {
  config: Config
  version: string
  /** The same object for each config of one node. By it, a source finds what it keeps open across a reload. */
  node?: object
  /** Secrets are taken out of both. Neither may hold anyone's text. */
  log(level: 'debug' | 'info' | 'warn', sentence: string, fields?: Record<string, string | number>): void
  /** Raises an alert about `subject`, or closes it when `problem` is null. */
  alert(subject: string, problem: string | null): void
  /** Declares this node's value of a fact, and gives those of the other living nodes that have declared it. */
  compareWithPeers(fact: string, value: string): Promise<string[]>
  executors: ExecutorLink
}

export type Inventory = Pick<RuntimeReport, 'tools' | 'unusable' | 'mcpServers'>

export interface ToolSource {
  /** Asked before each step, so it answers quickly, and in a stable order. */
  tools(agent: AgentConfig): readonly Tool[] | Promise<readonly Tool[]>
  /** Goes after the agent's instructions. */
  instructions?(agent: AgentConfig): string | undefined
  /** How the servers behind it are, with secrets taken out. */
  servers?(): Inventory['mcpServers']
  /** Its tools that cannot run now, each with the reason. */
  unusable?(): [name: string, reason: string][]
  close?(): Promise<void>
}

/** Undefined when the config does not use the source. Throws a `SetupError` for a mistake in the config. */
export type OpenSource = (context: SourceContext) => Promise<ToolSource | undefined>
