/** Lists the agents that a token reaches as OpenAI's models. */
import { everyone } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { agentsOf, chooseAgent, type NamedAgent } from '../../access/caller.ts'
import { permitRequest } from '../../core/api/handler.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import type { AuthenticatedRoute } from '../../core/api/route.ts'
import { ActiveConfig } from '../../core/node/node.ts'

const toModel = ({ name }: NamedAgent): object => ({
  id: name,
  object: 'model',
  created: 0,
  owned_by: 'turnkeep',
})

export const getModels: AuthenticatedRoute = Effect.fnUntraced(function* (exchange, caller) {
  yield* permitRequest(caller, everyone)
  const agents = agentsOf(caller, (yield* ActiveConfig).config)
  const name = exchange.req.param('name')
  if (name === undefined) return jsonResponse(exchange, { object: 'list', data: agents.map(toModel) })
  return jsonResponse(exchange, toModel(yield* chooseAgent(agents, name)))
})
