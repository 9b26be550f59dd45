/** What `import … from 'turnkeep'` gives. */
export {
  type DefinedTool,
  defineTool,
  type Principal,
  type ToolContext,
  type ToolEffect,
  type ToolOptions,
  ToolRefusal,
} from '@turnkeep/contracts'
export { z } from 'zod'
