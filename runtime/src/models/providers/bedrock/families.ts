/** Converse has one form for all models, but each family takes a different part of it. */

export interface Family {
  /** Where it takes a cache point. Any other place is an error. */
  caches: ('tools' | 'system' | 'messages')[]
  takesTemperature: boolean
  /** Whether a tool's result may be marked as an error. */
  takesStatus: boolean
  /** Whether a message with calls or results may also have text. */
  mixesTextWithTools: boolean
}

const CLAUDE: Family = {
  caches: ['tools', 'system', 'messages'],
  takesTemperature: false,
  takesStatus: true,
  mixesTextWithTools: true,
}
const OTHER: Family = { caches: [], takesTemperature: true, takesStatus: false, mixesTextWithTools: true }

/** By the vendor's name of the model. The first pattern that matches decides. */
const families: [RegExp, Family][] = [
  [/^claude-(v|instant|3-(haiku|sonnet|opus|5-sonnet))/, { ...CLAUDE, caches: [] }],
  [/^claude-/, CLAUDE],
  [/^nova-/, { ...OTHER, caches: ['system'], takesStatus: true }],
  [/^gpt-\d/, { ...OTHER, takesTemperature: false }],
  [/^(llama|command|[a-z]+tral-)/, { ...OTHER, mixesTextWithTools: false }],
]

export function familyOf(name: string): Family {
  return families.find(([pattern]) => pattern.test(name))?.[1] ?? OTHER
}
