import { z } from 'zod'
import { BoardConfig } from './board.ts'
import { Count, numeric } from './values.ts'

const Cost = numeric(z.number().positive())

/** A day is a UTC day by the database's clock. */
export const DailyBudget = z.strictObject({ tokensPerDay: Count.optional(), costPerDay: Cost.optional() })
export type DailyBudget = z.infer<typeof DailyBudget>

export const AgentBudget = DailyBudget.extend({
  tokensPerTurn: Count.optional(),
  costPerTurn: Cost.optional(),
})

export const WorkspaceConfig = z.strictObject({
  budget: DailyBudget.prefault({}),
  board: BoardConfig.prefault({}),
  personBudget: DailyBudget.prefault({}).describe('For each person, across all agents.'),
})
export type WorkspaceConfig = z.infer<typeof WorkspaceConfig>
