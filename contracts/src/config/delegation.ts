import { z } from 'zod'
import { Count, Duration, listed, Name } from './values.ts'

export const Delegation = z.strictObject({
  agents: listed(Name).default([]).describe('The other agents that it may delegate or hand off to.'),
  maxDepth: Count.default(3).describe('Levels of children below a turn.'),
  maxChildren: Count.default(16).describe('Children of one turn.'),
  timeout: Duration.prefault('2h').describe('How long a child may take, with its waits.'),
})
