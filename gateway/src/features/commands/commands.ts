/**
 * The gateway itself answers commands, on every surface. No model sees a command, and it does not wait in the queue.
 */
import { isOperator, principalId } from '@turnkeep/contracts'
import { type ShownSpend, sumCalls } from '@turnkeep/db'
import { ownsConversation } from '../../access/permissions.ts'
import { type Cap, capsOf } from '../budgets/caps.ts'
import { type Command, countOf, NOT_YOURS } from './command.ts'
import { connectCommand } from './connecting.ts'
import { newCommand, statusCommand, stopCommand } from './stopping.ts'

function describeSpend({ tokens, cost, estimatedTokens }: ShownSpend, cap?: Cap): string {
  const capText = cap?.tokens === undefined ? '' : ` of ${cap.tokens.toLocaleString('en')}`
  const costText =
    cost > 0 || cap?.cost ? `, costing $${Number(cost.toFixed(4))}${cap?.cost ? ` of $${cap.cost}` : ''}` : ''
  const estimateText = estimatedTokens > 0 ? ` (${countOf(estimatedTokens, 'token')} estimated)` : ''
  return `${countOf(tokens, 'token')}${capText}${costText}${estimateText}`
}

export const commands: Record<string, Command> = {
  stop: stopCommand,
  new: newCommand,
  status: statusCommand,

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

  connect: connectCommand,

  help: {
    summary: 'List these commands.',
    run: async () =>
      Object.entries(commands)
        .map(
          ([name, { summary, argument }]) =>
            `/${name}: ${summary}${argument ? ` It also takes ${argument.description}.` : ''}`,
        )
        .join('\n'),
  },
}

/**
 * A message is a command only if it consists of nothing else than its name and an argument that it takes. Any other
 * text that starts with a slash goes to the agent.
 */
export function findCommand(text: string): (Command & { given: string | undefined }) | undefined {
  const [, name = '', given] =
    (text.length < 100 && /^\s*\/([a-z]+)(?:\s+`?([\w-]+)`?)?\s*$/.exec(text.toLowerCase())) || []
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined
  return command && (given === undefined || command.argument?.pattern.test(given))
    ? { ...command, given }
    : undefined
}
