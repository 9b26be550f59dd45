/** Gives an agent with skills the tool `skill_read`, and a list of its skills in its instructions. */
import { type AgentConfig, quote, suggest, type Tool, ToolRefusal, underKey } from '@turnkeep/contracts'
import type { OpenSource } from '../source.ts'
import type { Skill } from './catalog.ts'
import { readSkill } from './reading.ts'

function skillRead(skills: Skill[], privatePaths: readonly string[]): Tool {
  return {
    name: 'skill_read',
    description: 'Read a skill’s instructions, or another of its files.',
    input: {
      type: 'object',
      properties: {
        name: { type: 'string', description: 'The skill’s name.' },
        path: {
          type: 'string',
          description: 'A file in the skill’s folder. Leave it out for the instructions.',
        },
      },
      required: ['name'],
    },
    effect: 'read',
    implied: true,
    // A skill is part of the agent's instructions.
    private: false,
    async run({ name, path }) {
      const skill = skills.find((one) => one.name === name)
      if (skill) return readSkill(skill, typeof path === 'string' ? path : undefined, privatePaths)
      const names = skills.map((one) => one.name)
      throw new ToolRefusal(`No skill is named ${quote(String(name))}. ${suggest(String(name), names)}`)
    },
  }
}

function listing(skills: Skill[]): string {
  const lines = skills.map(({ name, description }) => `- ${name}: ${description}`)
  return [
    'You have these skills. When one fits the task, read it with skill_read before you act.',
    ...lines,
  ].join('\n')
}

const keyOf = ({ skills }: AgentConfig): string => JSON.stringify(skills)

export const openSkills: OpenSource = async ({ config, folder, privatePaths, log, alert }) => {
  const offers = new Map<string, { tools: Tool[]; instructions: string }>()
  const problemsByKey = new Map<string, string[]>()
  for (const [name, agent] of Object.entries(config.agents)) {
    if (agent.skills.length === 0 || problemsByKey.has(keyOf(agent))) continue
    const { findSkills } = await import('./catalog.ts')
    const problems: string[] = []
    const skills = await findSkills(folder, agent.skills, (problem) => problems.push(problem)).catch(
      (error: unknown) => {
        throw underKey(`agents.${name}.skills`, error)
      },
    )
    problemsByKey.set(keyOf(agent), problems)
    if (skills.length > 0)
      offers.set(keyOf(agent), { tools: [skillRead(skills, privatePaths)], instructions: listing(skills) })
  }
  const problemsByAgent = Object.entries(config.agents).map(([name, agent]): [string, string[]] => [
    name,
    problemsByKey.get(keyOf(agent)) ?? [],
  ])
  for (const [name, problems] of problemsByAgent) {
    for (const problem of problems) log('warn', `agents.${name}.skills: ${problem}`)
    alert(`agents.${name}.skills`, problems.join('\n') || null)
  }
  if (problemsByKey.size === 0) return undefined
  return {
    tools: (agent) => offers.get(keyOf(agent))?.tools ?? [],
    instructions: (agent) => offers.get(keyOf(agent))?.instructions,
    skillProblems: () => problemsByAgent.filter(([, problems]) => problems.length > 0),
  }
}
