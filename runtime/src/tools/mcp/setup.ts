import type { McpServerConfig } from '@turnkeep/contracts'
import type { SourceContext } from '../source.ts'
import type { Environment } from './environment.ts'
import type { Namespace } from './names.ts'

/** All that is fixed about one server for the life of the source. */
export interface Setup extends Environment {
  name: string
  config: McpServerConfig
  namespace: Namespace
  context: Pick<SourceContext, 'folder' | 'version' | 'log' | 'alert'>
}
