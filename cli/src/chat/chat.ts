import { TurnkeepError } from '@turnkeep/client'
import { CommandError, exitCodes } from '../exit.ts'
import type { AddressFlags, RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { pipedInput, terminalInput } from './input.ts'
import { createSession, type Session, type SessionListener } from './session.ts'
import { findTarget } from './target.ts'
import { plainView, streamingView, type View } from './view.ts'

export type ChatFlags = RemoteFlags & AddressFlags & { new?: boolean }

const HISTORY_LINES = 10
const KEYS_HELP = 'Ctrl-C or /cancel cancels a reply, and /quit or Ctrl-D leaves.'
/** The gateway knows which commands exist, and treats any other such word as a message. */
const MAY_BE_COMMAND = /^\s*\/[a-z]+\s*$/i

export async function chat(flags: ChatFlags): Promise<void> {
  const remote = await connect(flags)
  const target = await findTarget(remote.client, flags)
  const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY)
  const input = interactive ? terminalInput(() => void interrupt()) : pipedInput()
  const screen = process.stdout.isTTY ? streamingView() : plainView()
  let session: Session | undefined
  let reading = false
  let cancelling = false
  let fail: (error: unknown) => void = () => {}
  let quit = (): void => {}
  const ended = new Promise<void>((resolve, reject) => {
    quit = resolve
    fail = reject
  })

  const view: View = {
    ...screen,
    line(line) {
      input.hide()
      input.above(() => screen.line(line))
    },
  }
  const note = (text: string): void => view.line({ note: text, style: 'dim' })

  const listener: SessionListener = {
    view,
    ask: input.ask,
    runIfCommand,
    onLost: fail,
    onChange(update) {
      if (session?.isBusy()) input.hide()
      else if (reading) input.show()
      if (interactive || update?.kind !== 'event') return
      if (update.event.type === 'turn.failed') process.exitCode = exitCodes.turnFailed
      if (update.event.type === 'turn.cancelled') process.exitCode ??= exitCodes.turnCancelled
    },
  }

  /** Handles Ctrl-C. A second one, before the server has answered the first, exits. */
  async function interrupt(): Promise<void> {
    if (cancelling) process.exit(exitCodes.interrupted)
    cancelling = true
    await session?.cancel().catch((error: Error) => note(`Could not cancel: ${error.message}`))
    if (!interactive) process.exit(exitCodes.interrupted)
    cancelling = false
  }

  /** Runs the text if it is a command, and returns whether it was. Commands work at every prompt. */
  async function runIfCommand(text: string): Promise<boolean> {
    const command = interactive ? text.trim().toLowerCase() : ''
    if (command === '/cancel') await interrupt()
    else if (command === '/quit' || command === '/exit') {
      quit()
      // The chat is over, so the caller must never resume.
      await new Promise(() => {})
    } else if (MAY_BE_COMMAND.test(text)) {
      await session?.command(text).catch(reportRefusal)
      if (command === '/help') note(KEYS_HELP)
    } else return false
    return true
  }

  /** At a prompt a refused message is only reported, and the up arrow brings it back. */
  function reportRefusal(error: unknown): void {
    if (!interactive || !(error instanceof TurnkeepError) || error.code === 'unauthorized') throw error
    view.line({ note: error.detail, style: 'red' })
  }

  async function readAndSend(): Promise<void> {
    const current = createSession(remote, target, listener)
    session = current
    const greeting = `${'thread' in target ? 'A new chat' : 'Back'} with ${target.agent}. /help lists the commands.`
    if (interactive) note(`${greeting}\n${KEYS_HELP}`)
    await current.resume(interactive ? HISTORY_LINES : 0)
    while (true) {
      await current.untilIdle()
      reading = true
      input.show()
      const text = await input.read()
      reading = false
      if (text === undefined && current.owesAnswer()) {
        throw new CommandError('needsAnswer', 'The turn waits for your answer: the next message gives it.')
      }
      if (text === undefined) return
      if (text.trim() !== '' && !(await runIfCommand(text))) await current.say(text).catch(reportRefusal)
    }
  }

  process.on('SIGINT', () => void interrupt())
  try {
    await Promise.race([readAndSend(), ended])
  } finally {
    session?.close()
    input.close()
  }
}
