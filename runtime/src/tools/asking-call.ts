/**
 * One call of a tool that may ask its person something while it runs. Its turn parks at the first question and gives up
 * its slot. The call stays on this node, is never tried again, and wakes the turn with its result.
 */
import type { CallQuestion, Tool } from '@turnkeep/contracts'
import { Effect, Latch } from 'effect'
import type { ActionState, OpenAction, TurnHost, TurnLost } from '../host.ts'
import { DEFAULT_TIMEOUT_MS } from './execution.ts'
import { present } from './presentation.ts'
import type { ToolSet } from './toolbox.ts'

type AskDuringCall = NonNullable<TurnHost['askDuringCall']>

export class AskingCall {
  readonly #asked = Latch.makeUnsafe()
  readonly ask: (question: CallQuestion) => Promise<string | undefined>

  private constructor(
    askDuringCall: AskDuringCall,
    actionId: string,
    timeout: number,
    mask: (text: string) => string,
  ) {
    this.ask = (question) => {
      const masked = { ...question, text: mask(question.text), options: question.options.map(mask) }
      return Effect.runPromise(askDuringCall(actionId, masked, timeout, () => this.#asked.openUnsafe()))
    }
  }

  /** Undefined if the tool never asks, or the turn has nobody to ask. */
  static of(
    { askDuringCall }: TurnHost,
    toolSet: ToolSet,
    action: OpenAction,
    tool: Tool,
  ): AskingCall | undefined {
    if (!tool.asksPerson || !askDuringCall) return undefined
    // A question may repeat a secret or a sensitive argument, as a result may.
    const mask = (text: string): string =>
      present(
        'succeeded',
        { text },
        {
          secrets: toolSet.secrets,
          sensitive: toolSet.sensitiveOf(tool.name),
          input: action.arguments,
          limit: Number.POSITIVE_INFINITY,
        },
      ).text
    return new AskingCall(askDuringCall, action.id, tool.timeout ?? DEFAULT_TIMEOUT_MS, mask)
  }

  get hasAsked(): boolean {
    return this.#asked.isOpen()
  }

  /** `running` is shielded, and so goes on after this has returned. */
  untilAsked(running: Effect.Effect<ActionState, TurnLost>): Effect.Effect<ActionState, TurnLost> {
    return Effect.raceFirst(running, Effect.as(this.#asked.await, 'waiting' as const))
  }
}
