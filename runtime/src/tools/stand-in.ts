/**
 * A source may be unable to list its tools for a turn, mostly because nobody has connected. A call of such a tool goes to
 * a stand-in, which never runs. The call waits for the connection, and is then checked against the real tool.
 */
import { type Tool, type ToolDefinition, ToolRefusal } from '@turnkeep/contracts'
import type { WantedConnection } from '../host.ts'

export interface Obstacle {
  /** What the call waits for. Without it, the call fails. */
  connection?: WantedConnection
  /** What the model is told if waiting would not help. */
  reason: string
}

export type StandIn = Tool & { obstacle: Obstacle }

export const isStandIn = (tool: ToolDefinition): tool is StandIn => 'obstacle' in tool

export function createStandIn(
  definition: Pick<ToolDefinition, 'name'> & Partial<ToolDefinition>,
  obstacle: Obstacle,
): StandIn {
  return {
    description: '',
    input: { type: 'object' },
    // The real tool may be unsafe, so later calls of the step must not overtake this one.
    effect: 'unsafe',
    ...definition,
    obstacle,
    run: () => Promise.reject(new ToolRefusal(obstacle.reason)),
  }
}
