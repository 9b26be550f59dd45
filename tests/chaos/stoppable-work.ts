/**
 * The model's and the tool's side of work that is about to be stopped. The work is a tree of turns. Each leaf gets as
 * far as a request whose answer is held, and the answers are released once the stop has been acknowledged. Every held
 * answer invites a further start: a model's calls a tool, and a tool's result is due to go to the model.
 */
import type { ModelCall } from '../rig/model-server.ts'
import type { ToolRequest } from '../rig/tool-server.ts'
import type { Stop } from './observations.ts'
import { readPrompt } from './prompts.ts'

/** What the top turn does once it has three children: it waits for two, goes on by itself, or ends. */
export type Shape = 'waiting' | 'working' | 'ended'
type Role = Shape | 'thinker' | 'actor' | 'parent' | 'grandchild'

interface Step {
  isHeld?: boolean
  /** The children to start, each with whether it is awaited. */
  children?: Partial<Record<Role, boolean>>
  ships?: boolean
}

const inTheBackground = { children: { thinker: false, actor: false, parent: false } }
const heldCall = { isHeld: true, ships: true }

/** The model's answers to a turn, step by step. After the last it replies, which is held too. */
const scripts: Record<Role, Step[]> = {
  waiting: [{ children: { thinker: true, actor: true, parent: false } }],
  working: [inTheBackground, heldCall],
  ended: [inTheBackground, {}],
  thinker: [heldCall],
  actor: [{ ships: true }],
  parent: [{ children: { grandchild: true } }],
  grandchild: [heldCall],
}

const stampsIn = (content: unknown): string[] => [...new Set(JSON.stringify(content).match(/\bs\d+-\d+\b/g))]

function openWork({ name, events }: Stop, shape: Shape) {
  const leaves: Role[] = ['thinker', 'actor', 'grandchild', ...(shape === 'working' ? [shape] : [])]
  const rolesHeld = new Set<Role>()
  let held: (() => void)[] | undefined = []

  /** Must be called when the answer that will hold the stamp is given, and no earlier. */
  function newStamp() {
    const stamp = `${name}-${events.length}`
    events.push({ what: 'answer', stamp })
    return stamp
  }

  function hold(role: Role, answer: () => void) {
    rolesHeld.add(role)
    if (held) held.push(answer)
    else answer()
  }

  const taskFor = (role: Role) => `work ${name} as ${role}, after ${newStamp()}`

  function takeStep(call: ModelCall, { children, ships }: Step) {
    const delegations = Object.entries(children ?? {}).map(([role, wait]): [string, object] => [
      'delegate',
      { task: taskFor(role as Role), wait },
    ])
    if (children) call.callTools(...delegations)
    else if (ships) call.callTools(['ship', { order: newStamp() }])
    else call.reply(`Finished with ${newStamp()}.`)
  }

  return {
    taskFor,
    isAllHeld: () => leaves.every((role) => rolesHeld.has(role)),
    release() {
      const answers = held ?? []
      held = undefined
      for (const answer of answers) answer()
    },
    answerModel(call: ModelCall, role: Role) {
      events.push({ what: 'model call', stamps: stampsIn(call.raw) })
      const { steps } = readPrompt(call)
      const step = scripts[role][steps.filter(({ tool_calls }) => tool_calls).length] ?? { isHeld: true }
      if (step.isHeld) hold(role, () => takeStep(call, step))
      else takeStep(call, step)
    },
    answerTool(request: ToolRequest) {
      events.push({ what: 'tool call', stamps: stampsIn(request.input) })
      hold('actor', () => request.answer(`Shipped as ${newStamp()}.`))
    },
  }
}

export type Work = ReturnType<typeof openWork>

export function createStoppableWork() {
  const works = new Map<string, Work>()
  return {
    open(stop: Stop, shape: Shape) {
      const work = openWork(stop, shape)
      works.set(stop.name, work)
      return work
    },
    /** False if the call is for other work. */
    answerModel(call: ModelCall) {
      const text = readPrompt(call).unanswered.at(-1) ?? ''
      const [, name, role] = /work (s\d+) as (\w+)/.exec(text) ?? []
      // A background child's result quotes that child's task. The model takes it as a reason to call a tool.
      works.get(name)?.answerModel(call, text.includes('that you delegated') ? 'thinker' : (role as Role))
      return works.has(name)
    },
    answerTool: (request: ToolRequest) =>
      works.get(String(request.input.order).split('-')[0]).answerTool(request),
  }
}
