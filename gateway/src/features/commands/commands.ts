/** Commands are answered by the gateway, on every surface. No model sees one, and no queue holds one up. */
import { type Config, isOperator, mayControl, type Principal, principalId } from '@turnkeep/contracts'
import { type BackgroundChild, backgroundChildren, type Spend, sumCalls, type TurnRow } from '@turnkeep/db'
import { writeCheckpoint } from '../../core/transcript/checkpoints.ts'
import { cancelTurn } from '../../core/turns/cancel.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'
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
  /** The reply, or null when the command's turn has to run to give one. */
  run(invocation: Invocation): Promise<string | null>
}

const NOT_YOURS = 'Only whoever began this, or an operator, can do that.'

function ownsConversation({ conversation: { row }, sender }: Invocation): boolean {
  return isOperator(sender.role) || [row.openedBy, row.audience].includes(principalId(sender))
}

async function cancel({ conversation, sender }: Invocation, turn: TurnRow): Promise<void> {
  await conversation.move(turn, { type: 'cancelled', reason: 'requested', by: sender })
}

const count = (amount: number, noun: string): string =>
  `${Math.round(amount).toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`

/** The children that go on by themselves, less those that a cancel of the open turns would take along. */
async function leftBehind({ conversation: { db, row }, open }: Invocation): Promise<BackgroundChild[]> {
  return (await backgroundChildren(db, row)).filter(({ parentId }) => !open.some(({ id }) => id === parentId))
}

async function cancelLoose(
  { conversation, sender: by }: Invocation,
  children: BackgroundChild[],
): Promise<void> {
  for (const { id, conversationId } of children)
    await cancelTurn.send(conversation, conversation.row.workspaceId, {
      id,
      conversationId,
      reason: 'requested',
      by,
    })
}

const tasks = (children: BackgroundChild[]): string => count(children.length, 'delegated task')

function describeSpend({ tokens, cost }: Spend, cap?: Cap): string {
  const ofTokens = cap?.tokens === undefined ? '' : ` of ${cap.tokens.toLocaleString('en')}`
  const money =
    cost > 0 || cap?.cost ? `, costing ${Number(cost.toFixed(4))}${cap?.cost ? ` of ${cap.cost}` : ''}` : ''
  return `${count(tokens, 'token')}${ofTokens}${money}`
}

export const commands: Record<string, Command> = {
  stop: {
    summary: 'Cancel what the agent is doing. Messages that are waiting still run.',
    async run(invocation) {
      const [live] = invocation.open
      const loose = await leftBehind(invocation)
      const own = loose.filter(({ principal }) => mayControl(invocation.sender, principal))
      if (!live) {
        if (own.length === 0) return loose.length > 0 ? NOT_YOURS : 'Nothing is running.'
        await cancelLoose(invocation, own)
        return `Stopped ${tasks(own)}.`
      }
      if (!mayControl(invocation.sender, live.authority.principal)) return NOT_YOURS
      await cancel(invocation, live)
      return own.length > 0 ? `Stopped. Another /stop cancels ${tasks(own)} from before.` : 'Stopped.'
    },
  },

  new: {
    summary:
      'Cancel what is running or queued, and start afresh. The transcript and the agent’s memory stay.',
    async run(invocation) {
      const { conversation, open, sender, turnId } = invocation
      const loose = await leftBehind(invocation)
      if (
        !ownsConversation(invocation) ||
        ![...open.map(({ authority }) => authority), ...loose].every(({ principal }) =>
          mayControl(sender, principal),
        )
      )
        return NOT_YOURS
      // From the last, so that no turn is made runnable only to be cancelled.
      for (const turn of open.toReversed()) await cancel(invocation, turn)
      await cancelLoose(invocation, loose)
      await writeCheckpoint(conversation, turnId, {
        through: conversation.lastSeq(),
        reason: 'new',
        summary: '',
        pins: {},
      })
      const cancelled = [
        open.length > 0 && count(open.length, 'turn'),
        loose.length > 0 && tasks(loose),
      ].filter(Boolean)
      return `Starting afresh.${cancelled.length > 0 ? ` That cancelled ${cancelled.join(' and ')}.` : ''}`
    },
  },

  status: {
    summary: 'Say what the agent is doing.',
    async run({ conversation: { db, row }, open }) {
      const [live, ...behind] = open
      const doing = live?.waitingFor
        ? `waiting, because ${describeWait(live.waitingFor)}`
        : live?.status === 'running'
          ? 'running'
          : 'about to start'
      const queued = behind.reduce((total, turn) => total + turn.pending.length, 0)
      const pins = Object.keys(row.pins).length
      const loose = await backgroundChildren(db, row)
      const behindIt = loose.length > 0 ? ` In the background: ${tasks(loose)}.` : ''
      return `${row.agent} is ${live ? doing : 'idle'}. It has ${count(queued, 'message')} queued and ${count(pins, 'pinned fact')}.${behindIt}`
    },
  },

  compact: {
    summary: 'Replace the conversation so far with a summary.',
    async run(invocation) {
      if (!ownsConversation(invocation)) return NOT_YOURS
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

/** Only a message that is nothing but a command is one. Any other that starts with a slash is for the agent. */
export function findCommand(text: string): Command | undefined {
  const name = text.length < 100 ? /^\s*\/([a-z]+)\s*$/i.exec(text)?.[1]?.toLowerCase() : undefined
  return name !== undefined && Object.hasOwn(commands, name) ? commands[name] : undefined
}
