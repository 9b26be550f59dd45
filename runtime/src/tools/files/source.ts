import type { Tool, ToolContext, ToolEffect, ToolResult } from '@turnkeep/contracts'
import { z } from 'zod'
import { DEADLINE_GRACE_MS } from '../execution.ts'
import { folderUseOf } from '../flow.ts'
import type { OpenSource } from '../source.ts'
import { atFile, inFolder, type OpenFolder, splitPath, withFile } from './confinement.ts'
import { toRefusal } from './failures.ts'
import { oneAtATime } from './folder-lock.ts'
import { list } from './listing.ts'
import { readLines } from './reading.ts'
import { search } from './searching.ts'
import { type FolderOf, openVolume } from './volume.ts'
import { editFile, replaceFile } from './writing.ts'

const path = z.string().max(1024).describe('From your folder, such as notes/plan.md')

interface FileTool<Input> {
  name: string
  description: string
  effect: ToolEffect
  input: z.ZodType<Input>
  /** It may throw a file system error only if no file has changed. */
  run(input: Input, agentFolder: string, call: ToolContext): Promise<ToolResult>
}

function fileTool<Input extends { path: string }>(
  folderOf: FolderOf,
  { input, run, ...definition }: FileTool<Input>,
): Tool {
  return {
    ...definition,
    folder: folderUseOf(definition.name),
    input: z.toJSONSchema(input, { io: 'input' }),
    async run(given, call) {
      const parsed = input.parse(given)
      try {
        return await run(parsed, await folderOf(call), call)
      } catch (error) {
        throw toRefusal(parsed.path, error)
      }
    },
  }
}

export const openFileTools: OpenSource = async (context) => {
  const { searchTimeout } = context.config.builtin.files
  const folderOf = await openVolume(context, [
    'file_read',
    'file_write',
    'file_edit',
    'file_list',
    'file_search',
  ])

  const read = fileTool(folderOf, {
    name: 'file_read',
    description: 'Read a file in your folder.',
    effect: 'read',
    input: z.strictObject({
      path,
      offset: z.int().min(1).default(1).describe('The first line to read.'),
      limit: z.int().min(1).default(2000).describe('How many lines to read.'),
    }),
    run: (input, agentFolder, { signal }) =>
      atFile(agentFolder, input.path, (folder, name) =>
        withFile(folder, name, (file, size) => readLines(file, { ...input, name, size }, signal)),
      ),
  })

  const write = fileTool(folderOf, {
    name: 'file_write',
    description: 'Create or overwrite a text file in your folder. Missing folders are made.',
    effect: 'idempotent',
    input: z.strictObject({ path, content: z.string() }),
    async run({ path, content }, agentFolder, { signal }) {
      const replace = (folder: OpenFolder, name: string): Promise<void> =>
        replaceFile(folder, name, content, signal)
      await oneAtATime(agentFolder, signal, () => atFile(agentFolder, path, replace, { create: true }))
      return { text: `Wrote ${Buffer.byteLength(content)} bytes to ${path}.` }
    },
  })

  const edit = fileTool(folderOf, {
    name: 'file_edit',
    description:
      'Replace exact text in a file in your folder. It must occur once, unless replace_all is set.',
    // The new text may hold the old, so a second run could change the file again.
    effect: 'unsafe',
    input: z.strictObject({
      path,
      old_text: z.string().min(1),
      new_text: z.string(),
      replace_all: z.boolean().default(false),
    }),
    async run(input, agentFolder, { signal }) {
      const places = await oneAtATime(agentFolder, signal, () =>
        atFile(agentFolder, input.path, (folder, name) => editFile(folder, name, input, signal)),
      )
      return { text: `Changed ${places} ${places === 1 ? 'place' : 'places'} in ${input.path}.` }
    },
  })

  const listing = fileTool(folderOf, {
    name: 'file_list',
    description: 'List your folder, or a folder in it.',
    effect: 'read',
    input: z.strictObject({ path: path.default('.'), recursive: z.boolean().default(false) }),
    async run({ path, recursive }, agentFolder, { signal }) {
      const names = splitPath(path)
      return {
        text: await inFolder(agentFolder, names, (folder) => list(folder, names, { recursive, signal })),
      }
    },
  })

  const searching = fileTool(folderOf, {
    name: 'file_search',
    description: 'Find the lines that match a pattern in the text files of your folder.',
    effect: 'read',
    input: z.strictObject({
      pattern: z.string().min(1).max(1000).describe('A JavaScript regular expression.'),
      path: path.default('.'),
      glob: z.string().max(200).optional().describe('Only files with such a name, like *.md'),
      ignore_case: z.boolean().default(false),
    }),
    run: (input, agentFolder, call) => search(agentFolder, input, searchTimeout, call),
  })

  const tools = [read, write, edit, listing, { ...searching, timeout: searchTimeout + DEADLINE_GRACE_MS }]
  return { tools: (agent) => (agent.executor ? [] : tools) }
}
