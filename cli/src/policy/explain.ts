import { parseKeepingDigits, type Role, ToolInput } from '@turnkeep/contracts'
import { CommandError } from '../exit.ts'
import type { ItemFlags } from '../flags.ts'
import { connect } from '../remote/connect.ts'
import { printResult } from '../terminal/table.ts'

interface ExplainFlags extends ItemFlags {
  agent?: string
  user?: string
  issuer?: string
  role?: Role
  surface: string
  outside?: boolean
  private?: boolean
}

function parseInput(json: string): ToolInput {
  try {
    return ToolInput.parse(parseKeepingDigits(json))
  } catch {
    throw new CommandError(
      'usage',
      `The arguments must be a JSON object in quotes, such as '{"amount": 120}'.`,
    )
  }
}

export async function explain(tool: string, json: string, flags: ExplainFlags): Promise<void> {
  const input = parseInput(json)
  const { client } = await connect(flags)
  const { agent, user, issuer, role, surface, outside } = flags
  const explanation = await client.policy.explain({
    tool,
    input,
    agent,
    user,
    issuer,
    role,
    surface,
    outside,
    private: flags.private,
  })
  const { verdict, why, approvers } = explanation
  const who = approvers ? `\nApprovers: ${approvers.join(', ') || 'nobody'}` : ''
  printResult(`${verdict}: ${why}${who}`, explanation, flags)
}
