import { TurnkeepError } from '@turnkeep/client'
import { exitCodes } from '../exit.ts'
import type { AddressFlags, RemoteFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { pipedInput, terminalInput } from './input.ts'
import { findPlace, newPlace, type Place } from './place.ts'
import { createSession, type Listener, type Session } from './session.ts'
import { plainView, streamingView, type View } from './view.ts'

export type ChatFlags = RemoteFlags & AddressFlags & { new?: boolean }

const HISTORY_LINES = 10
const HELP = '/new starts anew, Ctrl-C cancels a reply, and /quit or Ctrl-D leaves.'

export async function chat(flags: ChatFlags): Promise<void> {
  const remote = await connect(flags)
  const first = await findPlace(remote.client, flags)
  const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY)
  const input = interactive ? terminalInput(() => void interrupt()) : pipedInput()
  const screen = process.stdout.isTTY ? streamingView() : plainView()
  let session: Session | undefined
  let reading = false
  let cancelling = false
  let lose: (error: unknown) => void = () => {}
  const lost = new Promise<never>((_, reject) => {
    lose = reject
  })

  const view: View = {
    ...screen,
    line(line) {
      input.hide()
      screen.line(line)
    },
  }
  const note = (text: string): void => view.line({ note: text, style: 'dim' })

  const listener: Listener = {
    view,
    lost: lose,
    changed(update) {
      if (session?.isBusy()) input.hide()
      else if (reading) input.show()
      if (interactive || update.kind !== 'event') return
      if (update.event.type === 'turn.failed') process.exitCode = exitCodes.turnFailed
      if (update.event.type === 'turn.cancelled') process.exitCode ??= exitCodes.turnCancelled
    },
  }

  /** A second Ctrl-C, while the server has not yet answered the first, leaves. */
  async function interrupt(): Promise<void> {
    if (cancelling) process.exit(exitCodes.interrupted)
    cancelling = true
    await session?.cancel().catch((error: Error) => note(`Could not cancel: ${error.message}`))
    if (!interactive) process.exit(exitCodes.interrupted)
    cancelling = false
  }

  async function enter(place: Place): Promise<Session> {
    session?.close()
    session = createSession(remote, place, listener)
    if (interactive) note(`${'thread' in place ? 'A new chat' : 'Back'} with ${place.agent}.\n${HELP}`)
    await session.resume(interactive ? HISTORY_LINES : 0)
    return session
  }

  /** At a prompt a refused message is only reported, and the up arrow brings it back. */
  function report(error: unknown): void {
    if (!interactive || !(error instanceof TurnkeepError) || error.code === 'unauthorized') throw error
    view.line({ note: error.detail, style: 'red' })
  }

  async function converse(): Promise<void> {
    let current = await enter(first)
    while (true) {
      await current.untilIdle()
      reading = true
      input.show()
      const text = await input.read()
      reading = false
      const command = interactive ? text?.trim() : undefined
      if (text === undefined || command === '/quit' || command === '/exit') return
      if (command === '/new') current = await enter(newPlace(first.agent))
      else if (command === '/help') note(HELP)
      else if (text.trim() !== '') await current.say(text).catch(report)
    }
  }

  process.on('SIGINT', () => void interrupt())
  try {
    await Promise.race([converse(), lost])
  } finally {
    session?.close()
    input.close()
  }
}
