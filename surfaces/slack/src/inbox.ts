/**
 * Handles events, button presses and slash commands, from Socket Mode or the Events API. Other payloads are ignored.
 */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { SlackConfig, SurfaceContext } from '@turnkeep/contracts'
import { escapeMrkdwn } from '@turnkeep/contracts/markdown'
import { z } from 'zod'
import { type Api, timeoutSignal } from './api.ts'
import { DECISIONS } from './card.ts'
import { messageOf } from './errors.ts'
import { isSlackUrl } from './files.ts'
import { MessageEvent } from './message-events.ts'
import { isDirectChannel, readCommand } from './messages.ts'

/** Slack wants each acknowledgement within 3 s. */
const MAX_ANSWER_WAIT_MS = 2000
const NOT_YET = 'That is not done yet. The answer follows when it is.'

const Id = z.object({ id: z.string() })

const ButtonPress = z.object({
  type: z.literal('block_actions'),
  user: Id,
  team: Id.nullish(),
  channel: Id.nullish(),
  container: z.object({ channel_id: z.string().optional(), thread_ts: z.string().optional() }).optional(),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.tuple([z.object({ action_id: z.string(), value: z.string() })], z.unknown()),
})

const SlashCommand = z.object({
  command: z.string(),
  text: z.string().default(''),
  user_id: z.string(),
  channel_id: z.string(),
  team_id: z.string().optional(),
  trigger_id: z.string().optional(),
  response_url: z.string().optional(),
})

export class Inbox {
  readonly #api: Api
  readonly #context: SurfaceContext<SlackConfig>

  constructor(api: Api, context: SurfaceContext<SlackConfig>) {
    this.#api = api
    this.#context = context
  }

  /**
   * Returns the body of the acknowledgement, if it has one. If this rejects, the payload must not be acknowledged.
   */
  async take(payload: unknown): Promise<object | undefined> {
    const event = MessageEvent.safeParse(payload).data
    if (event) return this.#accept(event)
    const press = ButtonPress.safeParse(payload).data
    if (press) return this.#inTime(this.#decide(press), undefined)
    const command = SlashCommand.safeParse(payload).data
    return command && this.#answer(command)
  }

  async #accept(payload: MessageEvent): Promise<undefined> {
    await this.#context.acceptEvent(payload, (payload.event.message ?? payload.event).user)
  }

  /**
   * Gives the result, or `meanwhile` if the acknowledgement cannot wait for it. Slack does not repeat a press or a
   * command, and would tell its sender that it had failed.
   */
  async #inTime<T>(work: Promise<T>, meanwhile: T, ifLate?: (result: T) => Promise<void>): Promise<T> {
    const inTime = await Promise.race([
      work.then((result) => ({ result })),
      sleep(MAX_ANSWER_WAIT_MS, undefined, { ref: false }),
    ])
    if (inTime) return inTime.result
    work.then(ifLate).catch((error) => this.#context.warn(messageOf(error)))
    return meanwhile
  }

  async #answer(slash: z.infer<typeof SlashCommand>): Promise<object> {
    const toAnswer = (text: string): object => ({ response_type: 'ephemeral', text: escapeMrkdwn(text) })
    return this.#inTime(this.#run(slash).then(toAnswer), toAnswer(NOT_YET), async (answer) => {
      const url = URL.parse(slash.response_url ?? '')
      if (!url || !isSlackUrl(url, this.#api.config.apiUrl))
        throw new Error('A command’s answer was late, and Slack gave no address for it.')
      const request = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(answer),
      }
      const response = await fetch(url, { ...request, redirect: 'manual', signal: timeoutSignal() })
      await response.body?.cancel()
      if (!response.ok) throw new Error(`Slack refused a command’s late answer with HTTP ${response.status}.`)
    })
  }

  async #decide(press: z.infer<typeof ButtonPress>): Promise<undefined> {
    const [{ action_id, value: approvalId }] = press.actions
    const decision = DECISIONS.get(action_id)
    const channel = press.channel?.id ?? press.container?.channel_id
    if (!decision || !channel) return
    const thread = press.message?.thread_ts ?? press.container?.thread_ts
    const sender = { id: press.user.id }
    const where = { account: press.team?.id, channel, thread, isDirect: isDirectChannel(channel) }
    const reason = await this.#context.decide({ ...where, sender, approvalId, decision })
    if (reason === undefined) return
    // The acknowledgement is due in 3 s, so it does not wait for this.
    const args = { channel, thread_ts: thread, user: sender.id, text: escapeMrkdwn(reason) }
    this.#api
      .call('chat.postEphemeral', args, timeoutSignal())
      .catch((error) => this.#context.warn(messageOf(error)))
  }

  async #run(slash: z.infer<typeof SlashCommand>): Promise<string> {
    const { commands } = this.#context
    const { command, channel_id: channel, team_id: account, trigger_id: id = randomUUID() } = slash
    const given = readCommand(slash.text.trim().replace(/^\//, ''), commands)
    if (given && given.name !== 'help') {
      const sender = { id: slash.user_id }
      return this.#context.command({
        id,
        ...given,
        account,
        channel,
        isDirect: isDirectChannel(channel),
        sender,
      })
    }
    const lines = commands.map(
      ({ name, summary, argument }) =>
        `${command} ${name}: ${summary}${argument ? ` It also takes ${argument.description}.` : ''}`,
    )
    return [...lines, 'In a thread, write !stop, !status and so on.'].join('\n')
  }
}
