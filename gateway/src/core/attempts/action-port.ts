/** The part of the runtime's port that is about actions. */
import { randomUUID } from 'node:crypto'
import type { AgentConfig, ToolDefinition } from '@turnkeep/contracts'
import {
  type ActionRow,
  type ClaimedTurn,
  hashJson,
  insertActions,
  readAction,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import { type ActionState, type CallRequest, type TurnHost, TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { callbackUrl } from '../../features/actions/callbacks.ts'
import { Embeddings } from '../../features/search/embeddings.ts'
import { queryOf } from '../../features/search/terms.ts'
import { gatewayTools } from '../../server/tools.ts'
import { admitAction } from '../actions/admission.ts'
import { endAction, takeLateResult } from '../actions/ending.ts'
import { newSecret } from '../api/authenticate.ts'
import { retryWhileUnavailable, type Store, transaction } from '../database/store.ts'
import type { Hints } from '../hints/hints.ts'
import { Self } from '../node/node.ts'
import { fenced, isOwnedBy } from '../turns/fence.ts'
import { changeTurn, type LockedConversation } from '../turns/locked-conversation.ts'

/** A process that was frozen after its start committed may have lost the turn, so an old permit is asked for again. */
const PERMIT_LIFE_MS = 1500

/** The runtime keeps a compiled schema for each definition, so an agent's are made once. */
const described = new WeakMap<AgentConfig, ToolDefinition[]>()

function definitionsFor(agent: AgentConfig, isChild: boolean): ToolDefinition[] {
  const all =
    described.get(agent) ??
    gatewayTools.map(({ definition, describeFor }) => ({
      ...definition,
      description: `${definition.description} ${describeFor?.(agent) ?? ''}`.trim(),
    }))
  described.set(agent, all)
  return all.filter((_, index) => !(isChild && gatewayTools[index]?.notInChildren))
}

/** Makes a step's calls its actions. */
export async function requestActions(
  conversation: LockedConversation,
  turn: TurnRow,
  calls: CallRequest[],
): Promise<void> {
  const { id: turnId, workspaceId, conversationId, steps: step } = turn
  const rows = calls.map(({ tool, shown, ...call }, place) => {
    return {
      id: randomUUID(),
      workspaceId,
      conversationId,
      turnId,
      step,
      place,
      tool,
      arguments: call.arguments,
      input: shown,
    }
  })
  for (const action of await insertActions(conversation.db, rows)) {
    const refusal = calls[action.place]?.refusal
    if (refusal) await endAction(conversation, action, { status: 'failed', text: refusal })
  }
}

type Finish = Parameters<TurnHost['finish']>[1]

async function finish(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  how: Finish,
): Promise<ActionState> {
  // Its callback came early, or this write is a repeat.
  if (action.endedAt !== null) return 'ended'
  if ('callbackWithin' in how) {
    await updateAction(conversation.db, action, {
      status: 'waiting',
      waitingFor: 'callback',
      waitMs: how.callbackWithin,
    })
    return 'waiting'
  }
  await endAction(conversation, action, how)
  await conversation.move(turn, { type: 'acted' })
  return 'ended'
}

export const createActionPort = Effect.fnUntraced(function* (
  claimed: ClaimedTurn,
  agent: AgentConfig,
): Effect.fn.Return<Pick<TurnHost, 'tools' | 'admit' | 'finish' | 'transact'>, never, Store | Hints | Self> {
  // Access is checked against the present config, so that taking it away also stops a turn that is running.
  const self = yield* Self
  const { config } = self
  const { publicUrl } = config
  const meaningOf = yield* Embeddings
  const services = Effect.provideContext(yield* Effect.context<Store | Hints>())
  const read = ({ db }: LockedConversation, id: string): Promise<ActionRow> =>
    readAction(db, { id, workspaceId: claimed.workspaceId })

  return {
    tools: definitionsFor(agent, claimed.route.surface === 'child'),

    admit: Effect.fnUntraced(function* (id, admission) {
      const secret = admission.takesCallback && publicUrl ? newSecret() : undefined
      const start = {
        ...admission,
        config: self.config,
        atomic: false,
        callbackHash: secret && hashJson(secret),
      }
      // This write may be repeated after it has committed, and is still one try.
      let tries: number | undefined
      while (true) {
        let heldAt = 0
        const admitted = yield* fenced(claimed, async (conversation, turn) => {
          const action = await read(conversation, id)
          tries ??= action.tries
          const result = await admitAction(conversation, turn, { ...action, tries }, start)
          heldAt = performance.now()
          return result
        })
        if (typeof admitted === 'string') return admitted
        if (performance.now() - heldAt > PERMIT_LIFE_MS) continue
        return {
          approver: admitted.approver,
          callbackUrl: secret && publicUrl ? callbackUrl(publicUrl, id, secret) : null,
        }
      }
    }, services),

    finish: Effect.fnUntraced(function* (id, how) {
      async function record(
        conversation: LockedConversation,
        turn: TurnRow,
      ): Promise<ActionState | undefined> {
        const action = await read(conversation, id)
        if (isOwnedBy(turn, claimed)) return finish(conversation, turn, action, how)
        if (action.attempt !== claimed.attempt || !('status' in how) || how.refused) return undefined
        if (how.status === 'succeeded' || how.status === 'failed') {
          await takeLateResult(conversation.db, action, how.status, 'Its result came late.')
        }
        return undefined
      }
      return (
        (yield* retryWhileUnavailable(transaction((tx) => changeTurn(tx, claimed, record)))) ??
        (yield* new TurnLost())
      )
    }, services),

    transact: Effect.fnUntraced(function* ({ id, tool: name }, admission, present) {
      const tool = gatewayTools.find(({ definition }) => definition.name === name)
      if (!tool) throw new Error(`${name} is not one of the host's tools`)
      const text = tool.embeds && admission.input[tool.embeds]
      const meaning = typeof text === 'string' ? yield* meaningOf(queryOf(text).text) : undefined
      return yield* fenced(claimed, async (conversation, turn) => {
        const start = { ...admission, config: self.config, atomic: true, callbackHash: undefined }
        const action = await admitAction(conversation, turn, await read(conversation, id), start)
        if (typeof action === 'string') return action
        const result = await tool.run(admission.input, { conversation, turn, action, agent, config, meaning })
        return result === 'waiting' ? result : finish(conversation, turn, action, present(result))
      })
    }, services),
  }
})
