/** Sends the event that GitHub sends for a new issue: open-issue.mjs NUMBER TITLE */
import { createHmac } from 'node:crypto'

const { GITHUB_REPOSITORY, GITHUB_WEBHOOK_SECRET, TURNKEEP_PORT = 7420 } = process.env
const [number, title] = process.argv.slice(2)
const body = JSON.stringify({
  action: 'opened',
  repository: { full_name: GITHUB_REPOSITORY },
  issue: { number: Number(number), title, body: null },
})
const response = await fetch(`http://127.0.0.1:${TURNKEEP_PORT}/webhooks/issues`, {
  method: 'POST',
  headers: {
    'content-type': 'application/json',
    'x-github-event': 'issues',
    'x-github-delivery': `opened-${number}`,
    'x-hub-signature-256': `sha256=${createHmac('sha256', GITHUB_WEBHOOK_SECRET).update(body).digest('hex')}`,
  },
  body,
})
console.log(await response.text())
process.exitCode = response.ok ? 0 : 1
