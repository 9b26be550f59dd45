/** The part of the runtime's port that is about actions. */
import { randomUUID } from 'node:crypto'
import type { AgentConfig, ToolDefinition } from '@turnkeep/contracts'
import {
  type ActionRow,
  type ClaimedTurn,
  insertActions,
  readAction,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import { type ActionState, type CallRequest, type TurnHost, TurnLost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { newSecret } from '../access/authenticate.ts'
import { changeTurn, type LockedConversation } from '../conversations/locked.ts'
import { digest } from '../digest.ts'
import type { Hints } from '../hints/hints.ts'
import { Self } from '../node/self.ts'
import { Embeddings } from '../search/embeddings.ts'
import { queryOf } from '../search/terms.ts'
import { persistently, type Store, transaction } from '../store.ts'
import { fenced, isHeldBy } from '../turns/fence.ts'
import { admit } from './admission.ts'
import { callbackUrl } from './callbacks.ts'
import { endAction, takeLateResult } from './ending.ts'
import { storedTools } from './stored-tools.ts'

/** A process that was frozen after its start committed may have lost the turn, so an old permit is asked for again. */
const PERMIT_LIFE_MS = 1500

/** The runtime keeps a compiled schema for each definition, so an agent's are made once. */
const described = new WeakMap<AgentConfig, ToolDefinition[]>()

function definitionsFor(agent: AgentConfig, isChild: boolean): ToolDefinition[] {
  const all =
    described.get(agent) ??
    storedTools.map(({ definition, describeFor }) => ({
      ...definition,
      description: `${definition.description} ${describeFor?.(agent) ?? ''}`.trim(),
    }))
  described.set(agent, all)
  return all.filter((_, index) => !(isChild && storedTools[index]?.notInChildren))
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
  for (const action of await insertActions(conversation.tx, rows)) {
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
    await updateAction(conversation.tx, action, {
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
  const read = ({ tx }: LockedConversation, id: string): Promise<ActionRow> =>
    readAction(tx, { id, workspaceId: claimed.workspaceId })

  return {
    tools: definitionsFor(agent, claimed.route.surface === 'child'),

    admit: Effect.fnUntraced(function* (id, admission) {
      const secret = admission.takesCallback && publicUrl ? newSecret() : undefined
      const start = {
        ...admission,
        config: self.config,
        atomic: false,
        callbackHash: secret && digest(secret),
      }
      // This write may be repeated after it has committed, and is still one try.
      let tries: number | undefined
      while (true) {
        let heldAt = 0
        const admitted = yield* fenced(claimed, async (conversation, turn) => {
          const action = await read(conversation, id)
          tries ??= action.tries
          const result = await admit(conversation, turn, { ...action, tries }, start)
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
        if (isHeldBy(turn, claimed)) return finish(conversation, turn, action, how)
        if (action.attempt !== claimed.attempt || !('status' in how) || how.refused) return undefined
        if (how.status === 'succeeded' || how.status === 'failed') {
          await takeLateResult(conversation.tx, action, how.status, 'Its result came late.')
        }
        return undefined
      }
      return (
        (yield* persistently(transaction((unit) => changeTurn(unit, claimed, record)))) ??
        (yield* new TurnLost())
      )
    }, services),

    transact: Effect.fnUntraced(function* ({ id, tool: name }, admission, present) {
      const tool = storedTools.find(({ definition }) => definition.name === name)
      if (!tool) throw new Error(`${name} is not one of the host's tools`)
      const text = tool.embeds && admission.input[tool.embeds]
      const meaning = typeof text === 'string' ? yield* meaningOf(queryOf(text).text) : undefined
      return yield* fenced(claimed, async (conversation, turn) => {
        const start = { ...admission, config: self.config, atomic: true, callbackHash: undefined }
        const action = await admit(conversation, turn, await read(conversation, id), start)
        if (typeof action === 'string') return action
        const result = await tool.run(admission.input, { conversation, turn, action, agent, config, meaning })
        return result === 'waiting' ? result : finish(conversation, turn, action, present(result))
      })
    }, services),
  }
})
