/** What `import … from 'turnkeep'` gives. */
export {
  type DefinedTool,
  defineTool,
  type OpenSurface,
  type Post,
  type PostReceipt,
  type Principal,
  type Surface,
  type SurfaceContext,
  SurfaceRefusal,
  type ToolContext,
  type ToolEffect,
  type ToolOptions,
  ToolRefusal,
} from '@turnkeep/contracts'
export { z } from 'zod'
