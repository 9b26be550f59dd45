import { isDeepStrictEqual } from 'node:util'
import {
  type Line,
  lateReplyTo,
  marksIn,
  type Observations,
  type Recurrence,
  type Stop,
} from './observations.ts'

export interface Violation {
  rule:
    | 'lost'
    | 'twice'
    | 'order'
    | 'repeated'
    | 'unapproved'
    | 'dishonest'
    | 'gap'
    | 'unstopped'
    | 'unfenced'
    | 'crossed'
    | 'outdated'
    | 'misfired'
    | 'unannounced'
    | 'stuck'
    | 'surprise'
  detail: string
}

const count = <T>(items: T[], item: T) => items.filter((each) => each === item).length

function* checkAnswers(
  { name, accepted, doubtful, replies }: Line,
  answeredLate: string[],
): Iterable<Violation> {
  const answered = replies.flatMap(marksIn)
  for (const mark of accepted)
    if (!answered.includes(mark)) yield { rule: 'lost', detail: `${name}: ${mark} has no reply` }
  for (const mark of new Set(answered)) {
    if (count(answered, mark) > 1) yield { rule: 'twice', detail: `${name}: ${mark} has several replies` }
    if (![...accepted, ...doubtful].includes(mark))
      yield { rule: 'surprise', detail: `${name} got the reply to ${mark}` }
  }
  for (const reply of replies)
    if (answeredLate.some((mark) => reply === lateReplyTo(mark)))
      yield { rule: 'unfenced', detail: `${name} was told "${reply}" by an attempt that had lost its turn` }
    else if (!/^re:( m\d+)+( done| denied| unknown)?\.$/.test(reply))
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

/** A prompt holds its conversation's messages from the first on, each once, under a config no older than they are. */
function* checkPrompts({ lines, messages, prompts }: Observations): Iterable<Violation> {
  const lineOf = new Map(lines.flatMap((line) => line.accepted.map((mark) => [mark, line])))
  for (const { marks, edition } of prompts) {
    const newer = marks.find((mark) => messages.get(mark)?.edition > edition)
    if (newer)
      yield { rule: 'outdated', detail: `${newer} was answered under edition ${edition} of the config` }
    const line = lineOf.get(marks[0])
    if (line && !isDeepStrictEqual(marks, line.accepted.slice(0, marks.length)))
      yield { rule: 'order', detail: `${line.name}: the model saw ${marks} of ${line.accepted}` }
  }
}

function* checkEffects({ lines, messages, acts }: Observations): Iterable<Violation> {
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
    const isDue = messages.get(mark)?.kind !== 'decline'
    if (mark && (done.has(mark) !== (outcome === 'done') || isDue !== (outcome === 'done')))
      yield {
        rule: 'dishonest',
        detail: `"${reply}", and its effect ${done.has(mark) ? 'ran' : 'did not run'}`,
      }
  }
}

/**
 * A request that arrives after the acknowledgement proves nothing, as its start may have committed before the stop. But
 * one that holds the stamp of an answer which was given after the acknowledgement must have started later still.
 */
function* checkStop({ name, how, events }: Stop): Iterable<Violation> {
  const acknowledgedAt = events.findIndex(({ what }) => what === 'acknowledged')
  if (acknowledgedAt < 0) return yield { rule: 'stuck', detail: `${name}: ${how} was never acknowledged` }
  const givenSince = new Set<string>()
  for (const event of events.slice(acknowledgedAt)) {
    if (event.what === 'lifted') return
    if (event.what === 'answer') givenSince.add(event.stamp)
    const cause = 'stamps' in event && event.stamps.find((stamp) => givenSince.has(stamp))
    if (cause)
      yield {
        rule: 'unstopped',
        detail: `${name}: a ${event.what} followed from ${cause}, which came after ${how}`,
      }
  }
}

/** An outgoing webhook may repeat an event under the same id, and only under that. */
const withoutRepeats = ({ announcements }: Observations) => [
  ...new Map(announcements.map((each) => [each.id, each])).values(),
]

function* checkAnnouncements(seen: Observations): Iterable<Violation> {
  const announced = withoutRepeats(seen)
  for (const { name, conversationId, replies } of seen.lines.filter((line) => line.conversationId)) {
    const told = announced.filter((each) => each.conversationId === conversationId).map(({ reply }) => reply)
    if (!isDeepStrictEqual(told, replies))
      yield {
        rule: 'unannounced',
        detail: `${name}: the outgoing webhook told of ${told}, not of ${replies}`,
      }
  }
}

/** Each due time from the first to the last is in the history once, and each run that was made has one reply. */
function* checkRecurrence({ mark, everyMs, runs }: Recurrence, seen: Observations): Iterable<Violation> {
  const misfired = (what: string): Violation => ({
    rule: 'misfired',
    detail: `The schedule of ${mark} ${what}`,
  })
  const inOrder = runs.toSorted((a, b) => a.dueAt.localeCompare(b.dueAt))
  const lastCompleted = inOrder.findLastIndex(({ status }) => status === 'completed')
  for (const [index, { dueAt, status }] of inOrder.entries()) {
    const before = inOrder[index - 1]
    if (before && Date.parse(dueAt) !== Date.parse(before.dueAt) + before.times * everyMs)
      yield misfired(`went from ${before.dueAt} to ${dueAt}`)
    // The pause at the end cancels the runs that are queued, and no later one has been made.
    const wasQueuedAtTheEnd = status === 'cancelled' && index > lastCompleted
    if (!wasQueuedAtTheEnd && !['completed', 'skipped', 'missed'].includes(status))
      yield misfired(`has a run that is ${status}`)
  }
  const completed = runs.filter(({ status }) => status === 'completed').length
  const replies = withoutRepeats(seen).filter(({ reply }) => reply === `re: ${mark}.`).length
  if (completed !== replies) yield misfired(`has ${completed} completed runs and ${replies} replies`)
}

function* checkWorkspaces({ messages, sightings }: Observations): Iterable<Violation> {
  for (const { workspace, where, marks } of sightings) {
    const foreign = marks.filter((mark) => messages.get(mark)?.workspace !== workspace)
    if (foreign.length > 0) yield { rule: 'crossed', detail: `${workspace} reached ${foreign} by ${where}` }
  }
}

/** With `isGentle`, no process was ended but by SIGTERM, so no outcome may be unknown. */
export function check(seen: Observations, { isGentle = false } = {}): Violation[] {
  const unknown = seen.lines.flatMap(({ replies }) => replies).filter((reply) => reply.endsWith(' unknown.'))
  return [
    ...(isGentle ? unknown : []).map((detail): Violation => ({ rule: 'surprise', detail })),
    ...seen.lines.flatMap((line) => [...checkAnswers(line, seen.answeredLate), ...checkSubscriber(line)]),
    ...checkPrompts(seen),
    ...checkEffects(seen),
    ...seen.stops.flatMap((stop) => [...checkStop(stop)]),
    ...checkAnnouncements(seen),
    ...seen.recurrences.flatMap((recurrence) => [...checkRecurrence(recurrence, seen)]),
    ...checkWorkspaces(seen),
    ...seen.stuck.map((detail): Violation => ({ rule: 'stuck', detail })),
    ...seen.surprises.map((detail): Violation => ({ rule: 'surprise', detail })),
  ]
}
