/**
 * Draws an approval as a message. All that a model or a person wrote goes into elements that Slack does not parse.
 */
import { type Approval, describeAlways, exactJson, type Press, type Principal } from '@turnkeep/contracts'
import { escapeMrkdwn } from '@turnkeep/contracts/markdown'

/** An element of Slack's takes at most 3,000 characters. */
const MAX_TEXT_CHARS = 2800
/** Slack refuses a message whose blocks have much over 12,000 characters. */
const MAX_PIECES = 3

const actionIdOf = (decision: Press['decision']): string => `turnkeep_${decision}`

/** The decision for each button's action id. */
export const DECISIONS: ReadonlyMap<string, Press['decision']> = new Map(
  (['approve', 'always', 'deny'] as const).map((decision) => [actionIdOf(decision), decision]),
)

const PIECE = new RegExp(`.{1,${MAX_TEXT_CHARS}}(?<![\\ud800-\\udbff])`, 'gs')

function cut(text: string, length = MAX_TEXT_CHARS): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`
}

const plainText = (text: string): object => ({ type: 'plain_text', text: cut(text), emoji: false })
const noteBlock = (text: string): object => ({ type: 'context', elements: [plainText(text)] })

function nameOf(who: Principal): string {
  if (who.kind === 'service') return who.name
  return who.displayName ? `${who.displayName} (${who.user})` : who.user
}

function headline({ status, tool, decidedBy }: Approval): string {
  const by = decidedBy ? ` by ${nameOf(decidedBy)}` : ''
  const headlines = {
    pending: 'Approval needed',
    approved: `Approved${by}`,
    denied: `Denied${by}`,
    expired: 'Expired',
    cancelled: 'Cancelled',
  }
  return `${headlines[status]}: ${tool}`
}

/** If the arguments are not shown whole, there is only a Deny button: nobody may approve what they cannot see. */
function buttonsBlock({ id, offersAlways }: Approval, isWhole: boolean): object {
  const button = (decision: Press['decision'], label: string, style?: string): object => ({
    type: 'button',
    action_id: actionIdOf(decision),
    text: plainText(label),
    value: id,
    style,
  })
  const always = offersAlways ? [button('always', 'Approve always')] : []
  const approving = isWhole ? [button('approve', 'Approve', 'primary'), ...always] : []
  return { type: 'actions', elements: [...approving, button('deny', 'Deny', 'danger')] }
}

function deadlineBlock({ expiresAt }: Approval): object {
  const seconds = Math.floor(Date.parse(expiresAt) / 1000)
  const text = `Open until <!date^${seconds}^{date_short} {time}|${expiresAt}>`
  return { type: 'context', elements: [{ type: 'mrkdwn', text, verbatim: true }] }
}

/** The arguments, in pieces that each fit an element. Joined, they parse to the exact value. */
function piecesOf(input: Approval['input']): string[] {
  // Escaped so that not even a client that parsed this text would find a mention in it.
  const json = exactJson(input, 2).replace(/<(?=[!@#])/g, '\\u003c')
  return json.match(PIECE) ?? []
}

const codeBlock = (text: string): object => ({
  type: 'rich_text',
  elements: [{ type: 'rich_text_preformatted', elements: [{ type: 'text', text }] }],
})

export function approvalCard(approval: Approval): { text: string; blocks: object[] } {
  const { id, agent, input, requester, why, reason, status } = approval
  const pieces = piecesOf(input)
  const isWhole = pieces.length <= MAX_PIECES
  const always = isWhole && describeAlways(approval)
  const warning = `The arguments are too long to show whole, so the call cannot be approved here. Use the console, or "turnkeep approvals show ${id}".`
  return {
    text: escapeMrkdwn(cut(headline(approval), 500)),
    blocks: [
      { type: 'section', text: plainText(headline(approval)) },
      ...pieces.slice(0, MAX_PIECES).map(codeBlock),
      ...(isWhole ? [] : [{ type: 'section', text: plainText(warning) }]),
      noteBlock(`Asked by ${agent} for ${nameOf(requester)}. ${why}`),
      ...(always ? [noteBlock(always)] : []),
      ...(reason ? [noteBlock(`Reason: ${reason}`)] : []),
      ...(status === 'pending' ? [deadlineBlock(approval), buttonsBlock(approval, isWhole)] : []),
    ],
  }
}
