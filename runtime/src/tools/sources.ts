import { openDemoTools } from './demo.ts'
import { openHttpTools } from './http/source.ts'
import { openSkills } from './skills/source.ts'
import type { OpenSource } from './source.ts'

/** Where two offer the same name, the earlier one has it. */
export const sources: readonly OpenSource[] = [
  openHttpTools,
  openSkills,
  // The demo's own tool.
  openDemoTools,
]
