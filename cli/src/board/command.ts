import { type Command, Option } from 'commander'
import { itemCommand, listCommand, parseCount } from '../flags.ts'

const loadReadCommands = () => import('./reading.ts')
const loadWriteCommands = () => import('./writing.ts')

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value]

const VERSION_HELP = 'refuse if it has changed since you read this version'

function itemCommands(board: Command): void {
  itemCommand(board, 'add <title>', 'put a work item on the board and print its id')
    .option('--description <text>', 'what it is about')
    .option('--criterion <text>', 'what must be true for it to be done; may be repeated', repeated)
    .option('--owner <name>', 'who answers for it')
    .option('--shared', 'let the whole workspace see it')
    .action(async (title, flags) => (await loadWriteCommands()).add(title, flags))
  itemCommand(board, 'close <id> [verdicts...]', 'close an item, with "met" or "unmet" for each criterion')
    .option('--summary <text>', 'how it went')
    .action(async (id, verdicts, flags) => (await loadWriteCommands()).close(id, verdicts, flags))
  itemCommand(board, 'cancel <id>', 'give an item up, with its open tasks')
    .option('--summary <text>', 'why')
    .action(async (id, flags) => (await loadWriteCommands()).close(id, [], { ...flags, cancel: true }))
  itemCommand(board, 'decide <id> <decision>', 'record a decision')
    .requiredOption('--reason <text>', 'why')
    .action(async (id, decision, flags) => (await loadWriteCommands()).decide(id, decision, flags))
  itemCommand(board, 'pin <id> <key> [value]', 'pin a value, or with none take it away').action(
    async (id, key, value, flags) => (await loadWriteCommands()).pin(id, key, value, flags),
  )
}

function taskCommands(board: Command): void {
  itemCommand(board, 'add-task <id> <key> <title>', 'add a task to an item')
    .option('--description <text>', 'all that whoever does it needs to know')
    .option('--agent <name>', 'the agent that runs it; without one it is done by hand')
    .option('--after <key>', 'a task that must be done first; may be repeated', repeated)
    .action(async (id, key, title, flags) => (await loadWriteCommands()).addTask(id, key, title, flags))
  itemCommand(board, 'task <id> <key>', 'change a task')
    .addOption(
      new Option('--status <status>', '"ready" unblocks or retries it').choices([
        'ready',
        'blocked',
        'done',
        'failed',
        'cancelled',
      ]),
    )
    .option('--agent <name>', 'the agent that runs it')
    .option('--reason <text>', 'why it is blocked, failed or cancelled')
    .option('--output <text>', 'its result, with "done"')
    .option('--if-version <number>', VERSION_HELP, parseCount)
    .action(async (id, key, flags) => (await loadWriteCommands()).changeTask(id, key, flags))
}

export function boardCommand(program: Command): void {
  const board = program.command('board').description('see and change the WorkBoard, and start workflows')
  listCommand(board, 'list the items that are not closed')
    .option('--all', 'the closed ones too')
    .action(async (flags) => (await loadReadCommands()).list(flags))
  itemCommand(board, 'show <id>', 'show an item with its tasks, decisions and artifacts').action(
    async (id, flags) => (await loadReadCommands()).show(id, flags),
  )
  itemCommand(board, 'history <id>', 'list an item’s changes').action(async (id, flags) =>
    (await loadReadCommands()).history(id, flags),
  )
  itemCommands(board)
  taskCommands(board)
  itemCommand(board, 'workflows', 'list the workflows').action(async (flags) =>
    (await loadReadCommands()).workflows(flags),
  )
  itemCommand(
    board,
    'start <workflow> [inputs...]',
    'start a workflow, with NAME=VALUE inputs, and print its item’s id',
  ).action(async (name, inputs, flags) => (await loadWriteCommands()).start(name, inputs, flags))
}
