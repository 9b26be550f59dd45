/** What a source of tools implements. Grants, validation, approval, time-outs and redaction are not its business. */
import { z } from 'zod'
import type { Audience, Principal } from './access.ts'
import { findJsonExcess } from './json.ts'
import type { Flow, FlowSettings } from './mark.ts'
import type { MemoryAudience } from './memory.ts'
import type { Mistake } from './mistakes.ts'

/** `read` may be repeated freely, `idempotent` with the same action id, and `unsafe` never. */
export const ToolEffect = z.enum(['read', 'idempotent', 'unsafe'])
export type ToolEffect = z.infer<typeof ToolEffect>

/** Every provider takes a name of this form. */
export const ToolName = z
  .string()
  .regex(
    /^[A-Za-z_][\w-]{0,63}$/,
    'A tool’s name starts with a letter and holds up to 64 letters, digits, "-" and "_"',
  )

export const ToolInput = z.record(z.string(), z.json())
export type ToolInput = z.infer<typeof ToolInput>

/** A fact about a call that comes from Turnkeep and not from the model. `bind` fills an argument with one. */
export const Fact = z.enum([
  'principal.id',
  'principal.user',
  'principal.issuer',
  'conversation.id',
  'action.id',
  'approver.id',
  'workspace',
  'agent',
])
export type Fact = z.infer<typeof Fact>

export interface CallQuestion {
  text: string
  /** Answers to suggest. */
  options: string[]
  /** Milliseconds to wait for the answer. */
  within: number
  /** Withdraws the question. */
  signal: AbortSignal
}

export interface ToolContext {
  /** The same on every try, so it is the idempotency key. */
  actionId: string
  turnId: string
  conversationId: string
  workspace: string
  agent: string
  audience: Audience
  /**
   * Who shares the conversation's memories and files: its audience, or `service:NAME` if it is a service's own.
   * It is missing only in an executor whose server is 0.1.0.
   */
  scope?: MemoryAudience
  surface: string
  principal: Principal
  /** Who approved this call or gave the grant that covers it. */
  approver: Principal | null
  /** Where the result may be posted later, for a tool with `callbackTimeout` under a config with `publicUrl`. */
  callbackUrl: string | null
  /** The token to send, for a tool with a `connection`. It goes to that source and nowhere else. */
  credential?: string | undefined
  /**
   * For a tool with `asksPerson`, in a turn whose sender can be asked. Gives their next message, or undefined if none
   * comes. The call's time-out starts again afterwards.
   */
  ask?: ((question: CallQuestion) => Promise<string | undefined>) | undefined
  /** Aborts on a time-out, and when the turn is cancelled or lost. */
  signal: AbortSignal
}

export interface ToolFile {
  name: string
  mediaType: string
  data: Uint8Array
}

/** A definite answer. With `isError`, the call is known to have failed. */
export interface ToolResult {
  text: string
  isError?: boolean
  /** Stored as artifacts. */
  files?: ToolFile[]
}

export interface ToolDefinition extends FlowSettings {
  name: string
  description: string
  /** The JSON Schema of an object. A property with `sensitive: true` counts as listed in `sensitive`. */
  input: Record<string, unknown>
  effect: ToolEffect
  /** Milliseconds for one try. */
  timeout?: number | undefined
  /** Arguments that Turnkeep fills in, and that the model neither sees nor sets. */
  bind?: Record<string, Fact> | undefined
  /** Fields of the input or of a JSON result, at any depth, whose values are masked. */
  sensitive?: readonly string[] | undefined
  /** Neighbouring calls of such tools start together, as reads do. */
  concurrent?: boolean
  /** Granted without being listed, as it only reads what the agent was given. A deny still wins. */
  implied?: boolean
  /** What its source's schema asks for and `input` leaves out, because only the source can check it. */
  unchecked?: string[]
}

export interface Tool extends ToolDefinition {
  /** Milliseconds to wait for a callback after `run` has answered `pending`. */
  callbackTimeout?: number
  /** A cancel does not abort the call, because its outcome would then be unknown. */
  finishesAfterCancel?: boolean
  /** It sends its input as JSON text through `writeExactNumbers`, so it can take an integer of any length. */
  takesLongIntegers?: boolean
  folder?: Flow['folder']
  /** The name of the connection whose credential each call needs. `run` throws `CredentialRefused` if that is refused. */
  connection?: string | undefined
  /** It may put a question to the turn's sender while it runs, through `ask`. */
  asksPerson?: boolean
  /** For a tool whose flow depends on its arguments. It replaces what the tool's settings say. */
  flowOf?(input: ToolInput): Flow
  /** Checks what the JSON Schema cannot say, before anyone is asked to approve. */
  check?(input: ToolInput): Promise<Mistake[]>
  /**
   * For a tool that goes on to other arguments by itself, as a fetch does at a redirect. Gives the tool for one call,
   * which goes on only where `mayGoOn` says that the policy would let it.
   */
  limitedBy?(mayGoOn: (input: ToolInput) => boolean): Tool
  /** Any error but a `ToolRefusal` leaves open whether the call had its effect. */
  run(input: ToolInput, context: ToolContext): Promise<ToolResult | 'pending'>
}

/** The call failed and certainly had no effect. The model reads the message. */
export class ToolRefusal extends Error {
  override readonly name = 'ToolRefusal'
  /** The cause may pass, so a `read` or `idempotent` tool is tried again. */
  readonly retryable: boolean

  constructor(message: string, { retryable = false } = {}) {
    super(message)
    this.retryable = retryable
  }
}

/** Compares the error's name, because a module may throw the class of another installed copy of Turnkeep. */
export function isToolRefusal(error: unknown): error is ToolRefusal {
  return error instanceof Error && error.name === 'ToolRefusal'
}

/** For all the tools of one MCP server or executor. Every step of every turn handles their text. */
const MAX_OFFER_CHARS = 2_000_000

/** Takes the JSON of all the tools. If that is past a limit, it says so in words that follow "the list of tools". */
export function findOfferExcess(json: string): string | undefined {
  return json.length > MAX_OFFER_CHARS ? `has more than ${MAX_OFFER_CHARS} characters` : findJsonExcess(json)
}
