/** Turns Slack's mrkdwn into plain Markdown. */

const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' }

export function unescapeMrkdwn(text: string): string {
  return text.replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity] ?? entity)
}

function readableLink(target: string, label: string | undefined): string {
  if (target.startsWith('@')) return `@${label || target.slice(1)}`
  if (target.startsWith('#')) return `#${label || target.slice(1)}`
  if (target.startsWith('!')) return label || `@${target.slice(1)}`
  // Slack makes a link of whatever looks like a host or an address, with what was typed as its label.
  if (!label || [label, `http://${label}`, `mailto:${label}`].includes(target)) return label || target
  return `[${label}](${target})`
}

/** Mentions of the user `agent` are removed. */
export function readMrkdwn(mrkdwn: string, agent?: string): { text: string; mentionsAgent: boolean } {
  let mentionsAgent = false
  const text = mrkdwn.replace(
    /<([^<>|\s]+)(?:\|([^<>]*))?>([:,]? ?)/g,
    (_, target: string, label: string | undefined, after: string) => {
      if (agent === undefined || target !== `@${agent}`) return readableLink(target, label) + after
      mentionsAgent = true
      return ''
    },
  )
  return { text: unescapeMrkdwn(text).trim(), mentionsAgent }
}
