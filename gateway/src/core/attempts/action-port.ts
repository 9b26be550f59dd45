/** The part of `TurnHost` that starts and ends tool calls. */
import { randomUUID } from 'node:crypto'
import type { AgentConfig, Config, EventData, ToolDefinition } from '@turnkeep/contracts'
import {
  type ActionRow,
  cleanText,
  hashJson,
  insertAction,
  readAction,
  type TurnRef,
  type TurnRow,
  updateAction,
} from '@turnkeep/db'
import type { ActionState, Admission, CallRequest, TurnHost } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { newSecret } from '../../access/secrets.ts'
import { admitAction, awaitConnection } from '../actions/admission.ts'
import { endAction, resultOf } from '../actions/ending.ts'
import { markReaderOfFolder } from '../actions/flow.ts'
import type { GatewayTool } from '../actions/gateway-tool.ts'
import { GatewayTools } from '../actions/gateway-tool.ts'
import { takeLateResult } from '../actions/resolving.ts'
import { KnownStates } from '../database/known-states.ts'
import type { StoreServices, Transaction } from '../database/store.ts'
import { query, retryWhileUnavailable, transaction } from '../database/store.ts'
import type { NodeServices } from '../node/node.ts'
import { ActiveConfig, type NodeStatus } from '../node/node.ts'
import { markOf } from '../transcript/marks.ts'
import type { ConversationInDecision } from '../turns/decide.ts'
import { changeTurn, type LockedConversation } from '../turns/locked-conversation.ts'
import { askDuringCall, canBeAsked, finishAfterQuestion } from './call-questions.ts'
import { findHindrance } from './hindrances.ts'
import type { TurnWriter } from './turn-writer.ts'

/**
 * A process that was frozen after an action's start committed may have lost the turn since. So an admission that is
 * older than this is made again before the tool runs.
 */
const MAX_ADMISSION_AGE_MS = 1500

/** A tool that answers later posts its result to this path, followed by the action's id and a secret. */
export const CALLBACK_PATH = '/callbacks'

/** The runtime keeps a compiled schema for each definition, so an agent's definitions are made only once. */
const definitionsByAgent = new WeakMap<AgentConfig, ToolDefinition[]>()

/** One for each of `tools`, in the same order. */
export function definitionsFor(
  agent: AgentConfig,
  tools: readonly GatewayTool[],
  config: Config,
): ToolDefinition[] {
  const definitions =
    definitionsByAgent.get(agent) ??
    tools.map(({ definition, describeFor, sensitiveFor }) => ({
      ...definition,
      sensitive: sensitiveFor?.(config),
      description: `${definition.description} ${describeFor?.(agent) ?? ''}`.trim(),
    }))
  definitionsByAgent.set(agent, definitions)
  return definitions
}

/** Stores each tool call of a model's response as an action. */
export async function requestActions(
  conversation: LockedConversation,
  turn: TurnRow,
  calls: CallRequest[],
): Promise<void> {
  const { id: turnId, workspaceId, conversationId, steps: step } = turn
  const mark = markOf(conversation.row)
  const requests = calls.map((call, place) => ({ ...call, place, id: randomUUID() }))
  for (const { id, place, tool, arguments: given, shown: input } of requests) {
    const row = { id, workspaceId, conversationId, turnId, step, place, tool, arguments: given, input, mark }
    await insertAction(conversation.buffered, row)
  }
  for (const { id, refusal: text } of requests) {
    if (text)
      await endAction(conversation, await readAction(conversation.db, { id, workspaceId }), {
        status: 'failed',
        text,
      })
  }
}

type Finish = Parameters<TurnHost['finish']>[1]

async function finish(
  conversation: LockedConversation,
  turn: TurnRow,
  action: ActionRow,
  how: Finish,
): Promise<ActionState> {
  // The action's callback came early, or this write is a repeat of one that committed.
  if (action.endedAt !== null) return 'ended'
  if ('hadNoEffect' in how) {
    if (action.status !== 'running') return 'waiting'
    const tries = action.tries - 1
    await updateAction(conversation.buffered, action, {
      status: 'requested',
      tries,
      ...(tries === 0 && { attempt: null }),
    })
    return 'waiting'
  }
  if ('callbackWithin' in how) {
    await updateAction(conversation.buffered, action, {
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

/** For an attempt that has lost its turn. Its result still settles the action that it started. */
async function recordLateResult(tx: Transaction, owner: TurnRef, id: string, how: Finish): Promise<void> {
  if (!('status' in how) || how.refused) return
  const { status, text } = how
  if (status !== 'succeeded' && status !== 'failed') return
  await changeTurn(tx, owner, async (conversation, turn) => {
    const action = await readAction(conversation.db, { id, workspaceId: owner.workspaceId })
    if (action.attempt === owner.attempt)
      await takeLateResult(conversation, turn, action, { status, text }, 'Its result came late.')
  })
}

export const createActionPort = Effect.fnUntraced(function* (
  { turn: claimed, write, defer }: TurnWriter,
  agent: AgentConfig,
): Effect.fn.Return<
  Pick<TurnHost, 'toolsFor' | 'admit' | 'finish' | 'transact' | 'awaitConnection' | 'askDuringCall'>,
  never,
  NodeServices | GatewayTools
> {
  // Admission reads the config anew each time, so that taking access away also stops a turn that is running.
  const active = yield* ActiveConfig
  const { config } = active
  const { publicUrl } = config
  const { all: tools, resultClasses } = yield* GatewayTools
  const definitions = definitionsFor(agent, tools, config)
  const echoingTools = tools.flatMap(({ definition, givesLinks }) => (givesLinks ? [] : definition.name))
  /** By action, for those that this attempt has admitted. */
  const admissions = new Map<string, Admission>()
  /** The actions that have asked a question, and so outlive this attempt. */
  const asked = new Set<string>()
  const services = Effect.setContext(yield* Effect.context<StoreServices | NodeStatus>())
  const states = yield* KnownStates
  const { conversationId, workspaceId } = claimed
  /** Only for an action that the transaction has not changed yet. */
  const read = async ({ db, before }: ConversationInDecision, id: string): Promise<ActionRow> =>
    before.actions.find((action) => action.id === id) ?? readAction(db, { id, workspaceId })

  const mayGoOn = services(
    retryWhileUnavailable(query(async (db) => !(await findHindrance(db, claimed, active.config)))),
  )

  /** The result to show the model before it is committed. Nothing else may be able to end the action, or add to it. */
  function resultToDefer(id: string, how: Finish): EventData<'tool.result'> | undefined {
    const [action, another] = states.get({ id: conversationId, workspaceId })?.actions ?? []
    const mayBeCalledBack = publicUrl && admissions.get(id)?.takesCallback
    if (action?.id !== id || another || mayBeCalledBack) return undefined
    if (!('status' in how) || how.refused || how.files?.length || how.status === 'unknown') return undefined
    return resultOf(action, how.status, cleanText(how.text), [])
  }

  return {
    toolsFor: (history) =>
      definitions.filter((_, index) => tools[index]?.isOffered?.({ turn: claimed, history }) ?? true),

    admit: Effect.fnUntraced(function* (id, admission) {
      const secret = admission.takesCallback && publicUrl ? newSecret() : undefined
      admissions.set(id, admission)
      const start = {
        ...admission,
        echoingTools,
        config: active.config,
        atomic: false,
        callbackHash: secret && hashJson(secret),
      }
      // This write may be repeated after it has committed, and is still one try.
      let tries: number | undefined
      while (true) {
        let admittedAt = 0
        const admitted = yield* write(async (conversation, turn) => {
          const action = await read(conversation, id)
          tries ??= action.tries
          const result = await admitAction(conversation, turn, { ...action, tries }, start)
          admittedAt = performance.now()
          return result
        })
        if (typeof admitted === 'string') return admitted
        if (performance.now() - admittedAt > MAX_ADMISSION_AGE_MS) continue
        return {
          approver: admitted.approver,
          callbackUrl: secret && publicUrl ? `${publicUrl}${CALLBACK_PATH}/${id}/${secret}` : null,
        }
      }
    }, services),

    awaitConnection: (id, connection) =>
      services(
        write(async (conversation, turn) =>
          awaitConnection(conversation, turn, await read(conversation, id), connection, active.config),
        ),
      ),

    askDuringCall: canBeAsked(claimed)
      ? (id, question, resultWithin, onAsked) =>
          services(
            askDuringCall(claimed, id, question, {
              resultWithin,
              onAsked() {
                asked.add(id)
                onAsked()
              },
            }),
          )
      : undefined,

    finish: Effect.fnUntraced(function* (id, how) {
      if (asked.has(id) && 'status' in how)
        return yield* Effect.as(finishAfterQuestion(claimed, id, how), 'ended' as const)
      async function record(conversation: ConversationInDecision, turn: TurnRow): Promise<ActionState> {
        const flow = admissions.get(id)?.flow
        if (flow) await markReaderOfFolder(conversation, flow)
        return finish(conversation, turn, await read(conversation, id), how)
      }
      const ifLost = (tx: Transaction): Promise<void> => recordLateResult(tx, claimed, id, how)
      const result = resultToDefer(id, how)
      if (!result)
        return yield* Effect.tapError(write(record), () => retryWhileUnavailable(transaction(ifLost)))
      yield* defer({
        result,
        ifLost,
        apply: (conversation, turn) => record(conversation, turn).then(() => turn),
      })
      return 'ended'
    }, services),

    transact: Effect.fnUntraced(function* ({ id, tool: name }, admission, present) {
      const tool = tools.find(({ definition }) => definition.name === name)
      if (!tool) throw new Error(`${name} is not one of the host's tools`)
      const run = yield* tool.prepare(admission.input, mayGoOn)
      return yield* write(async (conversation, turn) => {
        const start = {
          ...admission,
          echoingTools,
          config: active.config,
          atomic: true,
          callbackHash: undefined,
        }
        const action = await admitAction(conversation, turn, await read(conversation, id), start)
        if (typeof action === 'string') return action
        const result = await run({ conversation, turn, action, agent, config, resultClasses })
        return result === 'waiting' ? result : finish(conversation, turn, action, present(result))
      })
    }, services),
  }
})
