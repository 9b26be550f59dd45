import { isDeepStrictEqual } from 'node:util'
import { type Line, marksIn, type Observations } from './observations.ts'

export interface Violation {
  rule: 'lost' | 'twice' | 'order' | 'repeated' | 'unapproved' | 'dishonest' | 'gap' | 'stuck' | 'surprise'
  detail: string
}

const count = <T>(items: T[], item: T) => items.filter((each) => each === item).length

function* checkAnswers({ name, accepted, doubtful, replies }: Line): Iterable<Violation> {
  const answered = replies.flatMap(marksIn)
  for (const mark of accepted)
    if (!answered.includes(mark)) yield { rule: 'lost', detail: `${name}: ${mark} has no reply` }
  for (const mark of new Set(answered)) {
    if (count(answered, mark) > 1) yield { rule: 'twice', detail: `${name}: ${mark} has several replies` }
    if (![...accepted, ...doubtful].includes(mark))
      yield { rule: 'surprise', detail: `${name} got the reply to ${mark}` }
  }
  for (const reply of replies)
    if (!/^re:( m\d+)+( done| denied| unknown)?\.$/.test(reply))
      yield { rule: 'surprise', detail: `${name} was told "${reply}"` }
  const places = [...new Set(answered)].map((mark) => accepted.indexOf(mark)).filter((place) => place >= 0)
  if (places.some((place, index) => place < places[index - 1]))
    yield { rule: 'order', detail: `${name}: ${accepted} were answered as ${answered}` }
}

function* checkSubscriber({ name, followed, transcript }: Line): Iterable<Violation> {
  if (!followed || !transcript) return
  if ([followed, transcript].some((events) => events.some(({ seq }, index) => seq !== index + 1)))
    yield { rule: 'gap', detail: `${name} was sent ${followed.map(({ seq }) => seq)}` }
  else if (!isDeepStrictEqual(followed, transcript.slice(0, followed.length)))
    yield { rule: 'gap', detail: `${name} was sent events that its transcript lacks` }
}

/** A prompt holds its conversation's messages from the first on, each once. */
function* checkPrompts({ lines, prompts }: Observations): Iterable<Violation> {
  const lineOf = new Map(lines.flatMap((line) => line.accepted.map((mark) => [mark, line])))
  for (const marks of prompts) {
    const line = lineOf.get(marks[0])
    if (line && !isDeepStrictEqual(marks, line.accepted.slice(0, marks.length)))
      yield { rule: 'order', detail: `${line.name}: the model saw ${marks} of ${line.accepted}` }
  }
}

function* checkEffects({ lines, kinds, acts }: Observations): Iterable<Violation> {
  const [approved, done] = [new Set<string>(), new Set<string>()]
  for (const { what, mark } of acts) {
    if (what === 'approved') {
      approved.add(mark)
      continue
    }
    if (done.has(mark)) yield { rule: 'repeated', detail: `${what} ran again for ${mark}` }
    if (what === 'refund' && !approved.has(mark))
      yield { rule: 'unapproved', detail: `refund ran for ${mark}` }
    done.add(mark)
  }
  for (const reply of lines.flatMap(({ replies }) => replies)) {
    const [, mark, outcome] = /^re: (m\d+) (done|denied)\.$/.exec(reply) ?? []
    const isDue = kinds.get(mark) !== 'decline'
    if (mark && (done.has(mark) !== (outcome === 'done') || isDue !== (outcome === 'done')))
      yield {
        rule: 'dishonest',
        detail: `"${reply}", and its effect ${done.has(mark) ? 'ran' : 'did not run'}`,
      }
  }
}

/** With `isGentle`, no process was ended but by SIGTERM, so no outcome may be unknown. */
export function check(seen: Observations, { isGentle = false } = {}): Violation[] {
  const unknown = seen.lines.flatMap(({ replies }) => replies).filter((reply) => reply.endsWith(' unknown.'))
  return [
    ...(isGentle ? unknown : []).map((detail): Violation => ({ rule: 'surprise', detail })),
    ...seen.lines.flatMap((line) => [...checkAnswers(line), ...checkSubscriber(line)]),
    ...checkPrompts(seen),
    ...checkEffects(seen),
    ...seen.stuck.map((detail): Violation => ({ rule: 'stuck', detail })),
    ...seen.surprises.map((detail): Violation => ({ rule: 'surprise', detail })),
  ]
}
