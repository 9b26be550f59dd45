import type { Command } from 'commander'
import { program } from '../../cli/src/program.ts'

/** Each command that does something, with the words that lead to it. */
export function commands(parent: Command = program, words: string[] = []): [string, Command][] {
  if (parent.commands.length === 0) return [[words.join(' '), parent]]
  return parent.commands.flatMap((command) => commands(command, [...words, command.name()]))
}

export function argumentsOf({ registeredArguments }: Command): string[] {
  return registeredArguments.map((argument) => {
    const name = argument.name().toUpperCase() + (argument.variadic ? '...' : '')
    return argument.required ? name : `[${name}]`
  })
}
