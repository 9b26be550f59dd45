/**
 * Every kind of task that the pool runs. A task is a synchronous function of one value, which has no effect and may be
 * stopped at any point. Its input and output are copied between threads, so both are plain data. A module loads only in
 * a thread that needs it.
 */
export const tasks = {
  adaptSchemas: async () => (await import('../json-schema/adapt.ts')).adaptSchemas,
  checkJson: async () => (await import('../json-schema/check.ts')).checkJson,
  compactMcpMessage: async () => (await import('../tools/mcp/compact-message.ts')).compactMcpMessage,
  convertHtml: async () => (await import('../tools/web-fetch/convert-html.ts')).convertHtml,
  matchLines: async () => (await import('../tools/files/match-lines.ts')).matchLines,
  presentResult: async () => (await import('../tools/presentation.ts')).presentResult,
  readMcpResult: async () => (await import('../tools/mcp/results.ts')).readMcpResult,
  readOpenApi: async () => (await import('../tools/openapi/operations.ts')).readOpenApi,
  splitDocument: async () => (await import('../documents/passages.ts')).splitDocument,
  splitMarkdown: async () => (await import('@turnkeep/contracts/markdown')).splitInDialect,
} satisfies Record<string, () => Promise<(input: never) => unknown>>

export type TaskName = keyof typeof tasks

type TaskFunction<Name extends TaskName> = Awaited<ReturnType<(typeof tasks)[Name]>>
export type TaskInput<Name extends TaskName> = Parameters<TaskFunction<Name>>[0]
export type TaskOutput<Name extends TaskName> = ReturnType<TaskFunction<Name>>

export function loadTask<Name extends TaskName>(
  name: Name,
): Promise<(input: TaskInput<Name>) => TaskOutput<Name>> {
  // TypeScript does not see that one name picks both the function and its types.
  return tasks[name]() as Promise<(input: TaskInput<Name>) => TaskOutput<Name>>
}
