import type { ModelServer } from './model-server.ts'

export interface ConfigParts {
  /** Each agent is on the test's model server unless it says otherwise. The default is one, `helper`. */
  agents?: Record<string, object>
  /** More settings for that server's provider, `local`. */
  provider?: object
  [key: string]: unknown
}

export function configFor(
  model: Pick<ModelServer, 'baseUrl'>,
  { agents = { helper: {} }, provider, ...rest }: ConfigParts = {},
) {
  const complete = (agent: object) => ({ model: 'local/test-model', instructions: 'You help.', ...agent })
  return {
    providers: { local: { type: 'openai-compatible', baseUrl: model.baseUrl, ...provider } },
    agents: Object.fromEntries(Object.entries(agents).map(([name, agent]) => [name, complete(agent)])),
    ...rest,
  }
}
