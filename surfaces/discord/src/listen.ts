/** Keeps a socket open: resumes where it can, and otherwise starts a new session and catches up. */
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes as Close,
  type GatewayReadyDispatchData,
  GatewayIntentBits as Intent,
} from '@discordjs/core'
import type { SessionInfo } from '@discordjs/ws'
import { formatDuration } from '@turnkeep/contracts'
import type { Bot } from './bot.ts'
import { connect } from './connection.ts'
import { BAD_TOKEN, describeError, isBadToken } from './errors.ts'
import { createDispatcher } from './events.ts'
import { registerCommands } from './interactions.ts'
import { pauseAfter, readStarts, recordStart } from './session-limit.ts'

const INTENTS = Intent.Guilds | Intent.GuildMessages | Intent.DirectMessages
const FIRST_BACKOFF_MS = 250
const MAX_BACKOFF_MS = 60_000
/** After a connection that lasted this long, the back-off starts again from the beginning. */
const MIN_STABLE_CONNECTION_MS = 30_000
const MAX_RESUMES = 3
/** This many of the day's sessions are left for other programs that use the token. */
const SPARE_SESSIONS = 10

const MISSING_CONTENT_INTENT =
  'Only mentions and DMs can be read. In the Developer Portal, open Bot, turn on Message Content Intent, and restart.'

/** Discord forbids reconnecting after these close codes. */
const FATAL_CLOSE_CODES: Record<number, string> = {
  [Close.InvalidShard]: 'Discord refuses a single socket for this bot.',
  [Close.ShardingRequired]: 'The bot is in too many servers for one socket. Give Turnkeep a bot of its own.',
  [Close.InvalidAPIVersion]: 'Discord no longer speaks this version of its API. Update Turnkeep.',
  [Close.InvalidIntents]: 'Discord does not know the intents that were asked for. Update Turnkeep.',
  [Close.DisallowedIntents]: 'Discord refuses the bot’s intents. See Bot in the Developer Portal.',
}

const inSeconds = (ms: number): string => formatDuration(Math.ceil(ms / 1000) * 1000)

/** Waits until both `session-limit.ts` and Discord allow a new session, and records its start. */
async function reserveSession({ api, context }: Bot, signal: AbortSignal): Promise<APIGatewayBotInfo> {
  const starts = await readStarts(context.state)
  const pause = pauseAfter(starts, Date.now())
  if (pause > 10_000)
    context.report(
      'degraded',
      `Many sessions were started this hour. The next starts in ${inSeconds(pause)}.`,
    )
  await sleep(pause, undefined, { signal })
  while (true) {
    const gateway = await api.gateway.getBot()
    const { remaining, reset_after: resetMs } = gateway.session_start_limit
    if (remaining > SPARE_SESSIONS) {
      await recordStart(context.state, starts)
      return gateway
    }
    context.report(
      'down',
      `The bot has used up today’s sessions, and gets more in ${inSeconds(resetMs)}. Stop any other program that uses its token.`,
    )
    await sleep(Math.min(Math.max(resetMs, 1000), MAX_BACKOFF_MS), undefined, { signal })
  }
}

async function stayDown({ context }: Bot, detail: string, signal: AbortSignal): Promise<void> {
  context.report('down', detail)
  await once(signal, 'abort')
}

async function keepConnected(bot: Bot, signal: AbortSignal): Promise<void> {
  const { context } = bot
  const onEvent = createDispatcher(bot, signal)
  let intents = INTENTS | Intent.MessageContent
  let gateway: APIGatewayBotInfo | undefined
  let session: SessionInfo | undefined
  let application: string | undefined
  let hasCommands = false
  let failures = 0
  let resumes = 0

  function onReady(ready?: GatewayReadyDispatchData): void {
    resumes = 0
    if (ready) {
      application = ready.application.id
      bot.people.rememberSelf(ready.user)
      context.catchUp()
      if (ready.guilds.length === 0)
        context.warn('The bot is in no server. Add it with "turnkeep discord invite".')
    }
    if (intents & Intent.MessageContent) context.report('ok')
    else context.report('degraded', MISSING_CONTENT_INTENT)
    if (hasCommands || !application) return
    registerCommands(bot, application).then(
      () => {
        hasCommands = true
      },
      (error: unknown) => context.warn(`The slash commands could not be registered. ${describeError(error)}`),
    )
  }

  while (true) {
    if (!session || !gateway || ++resumes > MAX_RESUMES) {
      session = undefined
      gateway = await reserveSession(bot, signal).catch((error: unknown) => {
        if (isBadToken(error)) throw new Error(BAD_TOKEN)
        signal.throwIfAborted()
        context.report('down', `No session could be started. ${describeError(error)}`)
        return undefined
      })
    }
    signal.throwIfAborted()
    if (gateway) {
      const began = performance.now()
      const token = context.options.botToken
      const { code = 0, ...ending } = await connect(
        { token, intents, gateway, session, onReady, onEvent, openSocket: context.openSocket },
        signal,
      )
      signal.throwIfAborted()
      // Turnkeep's gateway calls `listen` again later. A token that is still bad then fails at the REST API, before a
      // socket opens.
      if (code === Close.AuthenticationFailed) throw new Error(BAD_TOKEN)
      const lacksContent = code === Close.DisallowedIntents && intents !== INTENTS
      if (lacksContent) intents = INTENTS
      else if (FATAL_CLOSE_CODES[code]) return stayDown(bot, FATAL_CLOSE_CODES[code], signal)
      session = ending.session
      if (performance.now() - began > MIN_STABLE_CONNECTION_MS) failures = 0
      const next = session ? 'Resuming.' : 'A new session will fetch what is missed.'
      context.report(
        'degraded',
        lacksContent ? MISSING_CONTENT_INTENT : `The socket has closed (${ending.reason}). ${next}`,
      )
    }
    const pause = Math.min(FIRST_BACKOFF_MS * 2 ** failures++, MAX_BACKOFF_MS)
    await sleep(pause * (0.5 + Math.random() / 2), undefined, { signal })
  }
}

export function listen(bot: Bot, signal: AbortSignal): Promise<void> {
  return keepConnected(bot, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error
  })
}
