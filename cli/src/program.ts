/** Every command and flag. */
import { Command } from 'commander'
import { actionsCommand } from './actions/command.ts'
import { agentsCommand } from './agents/command.ts'
import { alertsCommand } from './alerts/command.ts'
import { approvalsCommand } from './approvals/command.ts'
import { auditCommand } from './audit/command.ts'
import { backupCommands } from './backup/command.ts'
import { boardCommand } from './board/command.ts'
import { chatCommand } from './chat/command.ts'
import { connectionsCommand } from './connections/command.ts'
import { conversationsCommand } from './conversations/command.ts'
import { deliveriesCommand } from './deliveries/command.ts'
import { discordCommand } from './discord/command.ts'
import { doctorCommand } from './doctor/command.ts'
import { executorCommands } from './executor/command.ts'
import { exitCodes } from './exit.ts'
import { grantsCommand } from './grants/command.ts'
import { initCommand } from './init/command.ts'
import { knowledgeCommand } from './knowledge/command.ts'
import { memoryCommand } from './memory/command.ts'
import { pairingsCommand } from './pairings/command.ts'
import { peopleCommand } from './people/command.ts'
import { policyCommand } from './policy/command.ts'
import { schedulesCommand } from './schedules/command.ts'
import { schemaCommand } from './schema/command.ts'
import { sendCommand } from './send/command.ts'
import { serveCommand } from './serve/command.ts'
import { signInCommand } from './sign-in/command.ts'
import { slackCommand } from './slack/command.ts'
import { statusCommand } from './status/command.ts'
import { surfacesCommand } from './surfaces/command.ts'
import { tokensCommand } from './tokens/command.ts'
import { version } from './version.ts'
import { webhooksCommand } from './webhooks/command.ts'

export const program: Command = new Command('turnkeep')
  .description(
    'Runs AI agents for a team. Whatever it accepts gets done, in order, even when a process dies.',
  )
  .version(version)
  .showHelpAfterError('Add --help to see what it takes.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : exitCodes.usage))

// Each of these only declares flags, and imports its implementation when it runs.
serveCommand(program)
initCommand(program)
schemaCommand(program)
statusCommand(program)
doctorCommand(program)
signInCommand(program)
chatCommand(program)
sendCommand(program)
agentsCommand(program)
conversationsCommand(program)
approvalsCommand(program)
grantsCommand(program)
connectionsCommand(program)
actionsCommand(program)
alertsCommand(program)
webhooksCommand(program)
surfacesCommand(program)
deliveriesCommand(program)
pairingsCommand(program)
auditCommand(program)
policyCommand(program)
memoryCommand(program)
knowledgeCommand(program)
schedulesCommand(program)
boardCommand(program)
slackCommand(program)
tokensCommand(program)
executorCommands(program)
backupCommands(program)
peopleCommand(program)
discordCommand(program)
