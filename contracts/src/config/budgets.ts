import { z } from 'zod'
import { BoardConfig } from './board.ts'
import { Count, numeric } from './values.ts'

const Cost = numeric(z.number().positive())

/** A day is a UTC day by the database's clock. */
export const DailyBudget = z.strictObject({ tokensPerDay: Count.optional(), costPerDay: Cost.optional() })
export type DailyBudget = z.infer<typeof DailyBudget>

export const DEFAULT_TURNS_PER_ROOT = 100

export const AgentBudget = DailyBudget.extend({
  tokensPerTurn: Count.optional(),
  costPerTurn: Cost.optional(),
  turnsPerRoot: Count.default(DEFAULT_TURNS_PER_ROOT).describe(
    'Turns that one message, firing or delivery may start in a day, with all that its model sets going.',
  ),
})

export const WorkspaceConfig = z.strictObject({
  budget: DailyBudget.prefault({}),
  board: BoardConfig.prefault({}),
  personBudget: DailyBudget.prefault({}).describe('For each person, across all agents.'),
})
export type WorkspaceConfig = z.infer<typeof WorkspaceConfig>
