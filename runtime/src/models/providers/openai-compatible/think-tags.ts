/**
 * A server with no reasoning parser leaves a model's reasoning in the text, as `<think>…</think>` before the answer.
 * This separates the two as they stream. A tag may be split between chunks. Tags inside the answer are left as they
 * are, since an answer may be about them.
 */
import { ModelError } from '../../model-error.ts'

interface Tags {
  open: string
  close: string
}

const THINK: Tags = { open: '<think>', close: '</think>' }
const TAGS: Tags[] = [
  THINK,
  { open: '<thought>', close: '</thought>' },
  { open: '<seed:think>', close: '</seed:think>' },
  { open: '[THINK]', close: '[/THINK]' },
  { open: '◁think▷', close: '◁/think▷' },
]
const LONGEST_TAG = Math.max(...TAGS.map(({ close }) => close.length))

/** What is known of one model. It outlasts a response. */
export interface ThinkingHabit {
  /** The model's replies begin inside the reasoning, with no opening tag. */
  omitsOpeningTag: boolean
}

/**
 * - `start`: nothing but blanks, or the start of a tag, has come since the beginning or since a closing tag.
 * - `thinking`: after an opening tag.
 * - `held`: text with no opening tag, from a model that omits it. It is the answer only if no closing tag comes.
 * - `watched`: text with no opening tag, from any other model. It is shown, but a closing tag would prove that wrong.
 * - `answer`: all the rest is shown.
 */
type State = 'start' | 'thinking' | 'held' | 'watched' | 'answer'

interface Step {
  shown?: string
  /** What is left of the chunk for the next state. */
  rest?: string
}

/** Whether a `</think>` after this text is being talked about or quoted, and ends no reasoning. */
const isMention = (before: string): boolean =>
  /[ `'"“(]$/.test(before.slice(-1)) ||
  before.includes(THINK.open) ||
  before.trimStart().startsWith('{') ||
  before.split('```').length % 2 === 0

export class ThinkTagReader {
  /** The reasoning that has been taken out, with its tags. */
  reasoning = ''
  readonly #habit: ThinkingHabit
  #state: State = 'start'
  #tags = THINK
  #isReasoningElsewhere = false
  #blanks = ''
  /** The text since the state last changed. */
  #text = ''
  /** The end of `#text`. Searching all of it for each chunk would take quadratic time. */
  #tail = ''

  constructor(habit: ThinkingHabit) {
    this.#habit = habit
  }

  /** The server has sent reasoning in a field of its own, so text with no opening tag is the answer. */
  sawReasoningElsewhere(): void {
    this.#isReasoningElsewhere = true
  }

  /** Returns what can be shown now. */
  read(chunk: string): string {
    let shown = ''
    for (let rest = chunk; rest !== ''; ) {
      if (this.#state === 'answer') return shown + rest
      const step = this.#state === 'start' ? this.#readStart(rest) : this.#readToClosingTag(rest)
      shown += step.shown ?? ''
      rest = step.rest ?? ''
    }
    return shown
  }

  /** Returns the text that was held back and is the answer after all. */
  end({ isCutOff }: { isCutOff: boolean }): string {
    if (this.#state === 'start') return this.#text && this.#blanks + this.#text
    if (this.#state === 'held' && !isCutOff) {
      // JSON is what a grammar forces out of any model, so it says nothing about the habit.
      if (!this.#text.trimStart().startsWith('{')) this.#habit.omitsOpeningTag = false
      return this.#text
    }
    // Such as "<think> is a tag that some models use."
    const isSentence = this.#state === 'thinking' && !isCutOff && this.#text.startsWith(' ')
    return isSentence ? this.#tags.open + this.#text : ''
  }

  #enter(state: State): void {
    this.#state = state
    this.#blanks = this.#text = this.#tail = ''
  }

  #readStart(chunk: string): Step {
    const whole = this.#text + chunk
    const text = whole.trimStart()
    // Blanks after reasoning only set it off from the answer.
    if (this.reasoning === '') this.#blanks += whole.slice(0, whole.length - text.length)
    const tags = TAGS.find(({ open }) => text.startsWith(open))
    if (tags || text.startsWith(THINK.close)) {
      this.#tags = tags ?? THINK
      this.#enter('thinking')
      return { rest: text.slice(tags?.open.length ?? 0) }
    }
    this.#text = text
    if (THINK.close.startsWith(text) || TAGS.some(({ open }) => open.startsWith(text))) return {}
    const rest = this.#blanks + text
    if (this.reasoning !== '' || this.#isReasoningElsewhere) this.#enter('answer')
    else this.#enter(this.#habit.omitsOpeningTag ? 'held' : 'watched')
    return { rest }
  }

  #readToClosingTag(chunk: string): Step {
    const { open, close } = this.#tags
    const isWatched = this.#state === 'watched'
    const searched = this.#tail + chunk
    const found = searched.indexOf(close, Math.max(0, this.#tail.length - close.length + 1))
    if (found < 0) {
      this.#text += chunk
      this.#tail = searched.slice(-LONGEST_TAG)
      return isWatched ? { shown: chunk } : {}
    }
    const before = (this.#text + chunk).slice(0, this.#text.length - this.#tail.length + found)
    if (isWatched && isMention(before)) {
      this.#enter('answer')
      return { shown: chunk }
    }
    if (isWatched) this.#habit.omitsOpeningTag = true
    if (isWatched && this.#text !== '') {
      const diagnosis =
        'The reply began with reasoning that had no opening tag. This model’s text is now held back until </think>. Give its server a reasoning parser.'
      throw new ModelError({ code: 'model_empty', diagnosis, retryable: true })
    }
    this.reasoning += open + before + close
    this.#enter('start')
    return { rest: searched.slice(found + close.length) }
  }
}
