import type { SlackConfig, Surface, SurfaceContext } from '@turnkeep/contracts'
import { activePlaces, activeThreads } from './activity.ts'
import { Api } from './api.ts'
import { eventsHandler } from './events-api.ts'
import { readHistory } from './history.ts'
import { Inbox } from './inbox.ts'
import { listen } from './listening.ts'
import { MessageEvent, MessageEvents } from './message-events.ts'
import { People } from './people.ts'
import { Posts } from './posts.ts'
import { Signatures } from './signatures.ts'
import { createWorkingIndicator } from './working-indicator.ts'

/** Of Slack's 50, the rest is left for the messages that people are waiting on. */
const CATCH_UP_CALLS_PER_MINUTE = 35

export function openSlack(context: SurfaceContext<SlackConfig>): Surface {
  const { options, commands } = context
  const warn = (message: string): void => context.warn(message)
  const api = new Api(options)
  const inbox = new Inbox(api, context)
  const messageEvents = new MessageEvents(api, context)
  const posts = new Posts(api)
  const people = new People(api, warn)
  const { mode, signingSecret } = options
  const signatures = mode === 'events' && signingSecret ? new Signatures(signingSecret) : undefined
  return {
    dialect: 'slack',
    send: (post, signal) => posts.send(post, signal),
    find: (post, signal) => posts.find(post, signal),
    edit: (id, post, signal) => posts.edit(id, post, signal),
    remove: (id, post, signal) => posts.remove(id, post, signal),
    showWork: createWorkingIndicator(api),
    takesFiles: true,
    listen: (signal) => listen({ api, inbox, signatures }, context, signal),
    ...(signatures && { handle: eventsHandler(inbox, signatures, warn) }),
    history: async (query, signal) => readHistory({ api, self: await api.self(), commands }, query, signal),
    processEvent: (event) => messageEvents.process(MessageEvent.parse(event)),
    activePlaces: (_since, signal) => activePlaces(api, signal),
    activeThreads: (channel, since, signal) => activeThreads(api, channel, since, signal),
    catchUpCallsPerMinute: CATCH_UP_CALLS_PER_MINUTE,
    lookUp: (user, groups) => people.lookUp(user, groups),
    hasTimezones: true,
    members: (group) => people.members(group),
  }
}
