/** An approval as a message. All that a model or a person wrote is in elements that Slack does not parse. */
import { type Approval, describeAlways, exactJson, type Press, type Principal } from '@turnkeep/contracts'
import { escapeMrkdwn } from './mrkdwn.ts'

/** Slack's elements hold 3,000 characters. */
const LONGEST_TEXT = 2800
/** Slack refuses a message whose blocks hold much over 12,000 characters. */
const MAX_PIECES = 3

const actionOf = (decision: Press['decision']): string => `turnkeep_${decision}`

/** By the id of its button's action. */
export const DECISIONS: ReadonlyMap<string, Press['decision']> = new Map(
  (['approve', 'always', 'deny'] as const).map((decision) => [actionOf(decision), decision]),
)

const PIECE = new RegExp(`.{1,${LONGEST_TEXT}}(?<![\\ud800-\\udbff])`, 'gs')

function cut(text: string, length = LONGEST_TEXT): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`
}

const plain = (text: string): object => ({ type: 'plain_text', text: cut(text), emoji: false })
const note = (text: string): object => ({ type: 'context', elements: [plain(text)] })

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

/** Nobody approves what they cannot see whole. */
function buttons({ id, offersAlways }: Approval, isWhole: boolean): object {
  const button = (decision: Press['decision'], label: string, style?: string): object => ({
    type: 'button',
    action_id: actionOf(decision),
    text: plain(label),
    value: id,
    style,
  })
  const always = offersAlways ? [button('always', 'Approve always')] : []
  const approving = isWhole ? [button('approve', 'Approve', 'primary'), ...always] : []
  return { type: 'actions', elements: [...approving, button('deny', 'Deny', 'danger')] }
}

function deadline({ expiresAt }: Approval): object {
  const seconds = Math.floor(Date.parse(expiresAt) / 1000)
  const text = `Open until <!date^${seconds}^{date_short} {time}|${expiresAt}>`
  return { type: 'context', elements: [{ type: 'mrkdwn', text, verbatim: true }] }
}

/** The arguments, in pieces that each fit an element. Joined, they parse to the exact value. */
function piecesOf(input: Approval['input']): string[] {
  // Not even a client that parsed this text would find a mention in it.
  const json = exactJson(input, 2).replace(/<(?=[!@#])/g, '\\u003c')
  return json.match(PIECE) ?? []
}

const code = (text: string): object => ({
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
      { type: 'section', text: plain(headline(approval)) },
      ...pieces.slice(0, MAX_PIECES).map(code),
      ...(isWhole ? [] : [{ type: 'section', text: plain(warning) }]),
      note(`Asked by ${agent} for ${nameOf(requester)}. ${why}`),
      ...(always ? [note(always)] : []),
      ...(reason ? [note(`Reason: ${reason}`)] : []),
      ...(status === 'pending' ? [deadline(approval), buttons(approval, isWhole)] : []),
    ],
  }
}
