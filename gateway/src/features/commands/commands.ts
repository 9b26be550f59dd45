/**
 * The gateway itself answers commands, on every surface. No model sees a command, and it does not wait in the queue.
 */
import { type Config, isOperator, mayControl, type Principal, principalId } from '@turnkeep/contracts'
import { type BackgroundChild, backgroundChildren, type Spend, sumCalls, type TurnRow } from '@turnkeep/db'
import { ownsConversation } from '../../access/permissions.ts'
import { writeCheckpoint } from '../../core/transcript/checkpoints.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
import { stopTurn } from '../../core/turns/stops.ts'
import { describeWait } from '../../core/turns/transitions.ts'
import { type Cap, capsOf } from '../budgets/caps.ts'

export interface Invocation {
  conversation: LockedConversation
  /** The conversation's turns that have not ended, in order. */
  open: readonly TurnRow[]
  sender: Principal
  config: Config
  /** The command's own turn. */
  turnId: string
}

export interface Command {
  summary: string
  /** Returns the reply, or null if the command's turn has to be run by a runtime, as for `/compact`. */
  run(invocation: Invocation): Promise<string | null>
}

const NOT_YOURS = 'Only whoever began this, or an operator, can do that.'

async function cancelOpenTurn({ conversation, sender }: Invocation, turn: TurnRow): Promise<void> {
  await conversation.move(turn, { type: 'cancelled', reason: 'requested', by: sender })
}

const countOf = (amount: number, noun: string): string =>
  `${Math.round(amount).toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`

/**
 * The background children of turns that have ended. Those of open turns are left out, because cancelling an open turn
 * cancels its children.
 */
async function childrenOfEndedTurns({
  conversation: { db, row },
  open,
}: Invocation): Promise<BackgroundChild[]> {
  return (await backgroundChildren(db, row)).filter(({ parentId }) => !open.some(({ id }) => id === parentId))
}

async function cancelBackgroundChildren(
  { conversation, sender: by }: Invocation,
  children: BackgroundChild[],
): Promise<void> {
  for (const { id, conversationId } of children)
    await stopTurn(conversation, conversation.row.workspaceId, {
      id,
      conversationId,
      reason: 'requested',
      by,
    })
}

const countTasks = (children: BackgroundChild[]): string => countOf(children.length, 'delegated task')

function describeSpend({ tokens, cost }: Spend, cap?: Cap): string {
  const capText = cap?.tokens === undefined ? '' : ` of ${cap.tokens.toLocaleString('en')}`
  const costText =
    cost > 0 || cap?.cost ? `, costing ${Number(cost.toFixed(4))}${cap?.cost ? ` of ${cap.cost}` : ''}` : ''
  return `${countOf(tokens, 'token')}${capText}${costText}`
}

export const commands: Record<string, Command> = {
  stop: {
    summary: 'Cancel what the agent is doing. Messages that are waiting still run.',
    async run(invocation) {
      const [live] = invocation.open
      const background = await childrenOfEndedTurns(invocation)
      const stoppable = background.filter(({ principal }) => mayControl(invocation.sender, principal))
      if (!live) {
        if (stoppable.length === 0) return background.length > 0 ? NOT_YOURS : 'Nothing is running.'
        await cancelBackgroundChildren(invocation, stoppable)
        return `Stopped ${countTasks(stoppable)}.`
      }
      if (!mayControl(invocation.sender, live.authority.principal)) return NOT_YOURS
      await cancelOpenTurn(invocation, live)
      return stoppable.length > 0
        ? `Stopped. Another /stop cancels ${countTasks(stoppable)} from before.`
        : 'Stopped.'
    },
  },

  new: {
    summary:
      'Cancel what is running or queued, and start afresh. The transcript and the agent’s memory stay.',
    async run(invocation) {
      const { conversation, open, sender, turnId } = invocation
      const background = await childrenOfEndedTurns(invocation)
      if (
        !ownsConversation(invocation.sender, invocation.conversation.row) ||
        ![...open.map(({ authority }) => authority), ...background].every(({ principal }) =>
          mayControl(sender, principal),
        )
      )
        return NOT_YOURS
      // Last turn first, so that no turn is enqueued only to be cancelled.
      for (const turn of open.toReversed()) await cancelOpenTurn(invocation, turn)
      await cancelBackgroundChildren(invocation, background)
      await writeCheckpoint(conversation, turnId, {
        through: conversation.lastSeq(),
        reason: 'new',
        summary: '',
        pins: {},
      })
      const cancelled = [
        open.length > 0 && countOf(open.length, 'turn'),
        background.length > 0 && countTasks(background),
      ].filter(Boolean)
      return `Starting afresh.${cancelled.length > 0 ? ` That cancelled ${cancelled.join(' and ')}.` : ''}`
    },
  },

  status: {
    summary: 'Say what the agent is doing.',
    async run({ conversation: { db, row }, open }) {
      const [live, ...queuedTurns] = open
      const activity = live?.waitingFor
        ? `waiting, because ${describeWait(live.waitingFor)}`
        : live?.status === 'running'
          ? 'running'
          : 'about to start'
      const queued = queuedTurns.reduce((total, turn) => total + turn.pending.length, 0)
      const pins = Object.keys(row.pins).length
      const background = await backgroundChildren(db, row)
      const backgroundNote = background.length > 0 ? ` In the background: ${countTasks(background)}.` : ''
      return `${row.agent} is ${live ? activity : 'idle'}. It has ${countOf(queued, 'message')} queued and ${countOf(pins, 'pinned fact')}.${backgroundNote}`
    },
  },

  compact: {
    summary: 'Replace the conversation so far with a summary.',
    async run(invocation) {
      if (!ownsConversation(invocation.sender, invocation.conversation.row)) return NOT_YOURS
      return invocation.open.some(({ purpose }) => purpose === 'compact')
        ? 'That is already on its way.'
        : null
    },
  },

  usage: {
    summary: 'Show the tokens that this conversation, and you today, have used.',
    async run({ conversation: { db, row }, sender, config }) {
      const lines = [
        `This conversation: ${describeSpend(await sumCalls(db, row.workspaceId, { conversationId: row.id }))}.`,
      ]
      for (const cap of capsOf(config, { ...row, principal: sender })) {
        const isOwn = cap.scope === principalId(sender)
        if (!isOwn && (cap.scope === 'turn' || !isOperator(sender.role))) continue
        const name = isOwn ? 'You' : cap.scope === 'workspace' ? 'The workspace' : 'The agent'
        lines.push(
          `${name} today: ${describeSpend(await sumCalls(db, row.workspaceId, { scope: cap.scope }), cap)}.`,
        )
      }
      return lines.join('\n')
    },
  },

  help: {
    summary: 'List these commands.',
    run: async () =>
      Object.entries(commands)
        .map(([name, { summary }]) => `/${name}: ${summary}`)
        .join('\n'),
  },
}

/**
 * A message is a command only if it consists of nothing else. Any other text that starts with a slash goes to the
 * agent.
 */
export function findCommand(text: string): Command | undefined {
  const name = text.length < 100 ? /^\s*\/([a-z]+)\s*$/i.exec(text)?.[1]?.toLowerCase() : undefined
  return name !== undefined && Object.hasOwn(commands, name) ? commands[name] : undefined
}
