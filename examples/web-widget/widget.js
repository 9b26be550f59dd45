// The chat shows only what the transcript holds, so a reload or a second tab shows the same.
import { createClient } from './turnkeep-client.js'

const [log, status, form, input] = ['#log', '#status', 'form', 'input'].map((each) =>
  document.querySelector(each),
)

async function connect() {
  const response = await fetch('/chat-token', { method: 'POST' })
  if (!response.ok) throw new Error('The chat is not available. Try again later.')
  return createClient(await response.json())
}

let client

/** A token is short-lived, so a call that outlives it is made again with a new one. */
async function withClient(call) {
  client ??= connect()
  try {
    return await call(await client)
  } catch (error) {
    client = undefined
    if (error.code !== 'unauthorized') throw error
    await new Promise((resolve) => setTimeout(resolve, 500))
    return withClient(call)
  }
}

/** Always as text: neither a visitor nor a model may write HTML. */
function show(className, textContent) {
  const line = log.appendChild(Object.assign(document.createElement('p'), { className, textContent }))
  line.scrollIntoView({ block: 'nearest' })
  return line
}

function report(error) {
  status.textContent = error.message
}

function showEvent({ type, data }) {
  if (type === 'message.user') show('user', data.text)
  if (type === 'message.assistant' || type === 'question.asked') show('assistant', data.text)
  if (type === 'notice') show('notice', data.text)
  if (type === 'approval.requested') show('notice', 'Someone at the shop has to approve this first.')
  if (type === 'turn.failed') show('notice', data.error.detail)
}

let isFollowing = false
let after = 0
let draft

function apply(update) {
  if (update.kind === 'event') {
    after = update.event.seq
    if (update.event.type !== 'message.user') draft?.remove()
    showEvent(update.event)
  } else if (update.kind === 'draft') {
    draft?.remove()
    draft = show('draft', update.text)
  } else if (update.kind === 'discard') draft?.remove()
  else status.textContent = update.kind === 'disconnected' ? 'Reconnecting…' : ''
}

async function follow(conversationId) {
  if (isFollowing) return
  isFollowing = true
  await withClient(async (api) => {
    for await (const update of api.follow(conversationId, { after })) apply(update)
  }).catch(report)
  isFollowing = false
}

form.addEventListener('submit', async (event) => {
  event.preventDefault()
  // With its id, a message that is sent again is still one message.
  const message = { thread: 'widget', text: input.value, id: crypto.randomUUID() }
  input.value = ''
  status.textContent = ''
  try {
    void follow((await withClient((api) => api.messages.send(message))).conversationId)
  } catch (error) {
    input.value ||= message.text
    report(error)
  }
})

withClient((api) => api.conversations.list()).then(({ items }) => {
  const earlier = items.find(({ thread }) => thread === 'widget')
  if (earlier) void follow(earlier.id)
}, report)
