/**
 * Draws an approval as a message with buttons. A button's id contains all that a press needs, so it works after a
 * restart.
 */
import { type APIButtonComponentWithCustomId, ButtonStyle, ComponentType } from '@discordjs/core'
import {
  type Approval,
  describeAlways,
  describePrincipal,
  exactJson,
  type Press,
  type ToolFile,
} from '@turnkeep/contracts'
import { escapeDiscord } from '@turnkeep/contracts/markdown'

const MAX_MESSAGE_CHARS = 2000

const BUTTONS = [
  { decision: 'approve', label: 'Approve', style: ButtonStyle.Success },
  { decision: 'always', label: 'Approve always', style: ButtonStyle.Secondary },
  { decision: 'deny', label: 'Deny', style: ButtonStyle.Danger },
] as const

const TITLES: Record<Approval['status'], string> = {
  pending: 'Approval needed',
  approved: 'Approved',
  denied: 'Denied',
  expired: 'Expired',
  cancelled: 'Cancelled',
}

/** Never cuts a surrogate pair in half. */
export function shorten(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/** Prepares untrusted text for use inside a line of the card, so that it cannot pose as another line. */
function inline(text: string, maxLength = 100): string {
  return escapeDiscord(shorten(text.replace(/[\s\p{C}]+/gu, ' '), maxLength))
}

function describeState({ status, expiresAt, decidedBy, reason }: Approval): string {
  if (status === 'pending') return `It expires <t:${Math.floor(Date.parse(expiresAt) / 1000)}:R>.`
  const by = decidedBy ? ` by ${inline(describePrincipal(decidedBy))}` : ''
  return `${TITLES[status]}${by}${reason ? `: ${inline(reason, 150)}` : '.'}`
}

/** Arguments that do not fit into the message are attached as a file. */
export function drawCard(approval: Approval): { text: string; file?: ToolFile } {
  const { id, status, tool, input, agent, requester, why } = approval
  const head = `**${TITLES[status]}:** ${inline(tool)}\n\`\`\`json\n`
  const asked = `Asked by ${inline(describePrincipal(requester))} through ${inline(agent, 64)}.`
  const always = describeAlways(approval)
  const terms = `${inline(why, 500)}${always ? `\n${inline(always, 300)}` : ''}`
  const foot = `${asked} ${terms}\n${describeState(approval)}\n-# ${id}`
  // JSON's own escape keeps a backtick from ending the block.
  const [indented = '', compact = ''] = [2, 0].map((indent) =>
    exactJson(input, indent).replaceAll('`', '\\u0060'),
  )
  const whole = [indented, compact]
    .map((json) => `${head}${json}\n\`\`\`\n${foot}`)
    .find((text) => text.length <= MAX_MESSAGE_CHARS)
  if (whole) return { text: whole }
  const tail = `\n\`\`\`\n**The arguments are cut.** The attached file has them all.\n${foot}`
  return {
    text: head + shorten(compact, MAX_MESSAGE_CHARS - head.length - tail.length) + tail,
    file: { name: 'arguments.json', mediaType: 'application/json', data: Buffer.from(exactJson(input, 2)) },
  }
}

export function cardButtons(
  { id, status, offersAlways }: Approval,
  nonce: string,
): APIButtonComponentWithCustomId[] {
  if (status !== 'pending') return []
  return BUTTONS.filter(({ decision }) => offersAlways || decision !== 'always').map(
    ({ decision, ...look }) => ({
      ...look,
      type: ComponentType.Button,
      custom_id: `${decision}:${id}:${nonce}`,
    }),
  )
}

export function readButton(customId: string): Pick<Press, 'approvalId' | 'decision'> | undefined {
  const [word, approvalId] = customId.split(':')
  const button = BUTTONS.find(({ decision }) => decision === word)
  return button && approvalId ? { approvalId, decision: button.decision } : undefined
}
