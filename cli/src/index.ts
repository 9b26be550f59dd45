/** What `import … from 'turnkeep'` gives. */
export {
  type DefinedTool,
  defineTool,
  type IncomingMessage,
  type OpenSurface,
  type Post,
  type PostReceipt,
  type Principal,
  parseAddress,
  type Surface,
  type SurfaceContext,
  SurfaceRefusal,
  type ToolContext,
  type ToolEffect,
  type ToolOptions,
  ToolRefusal,
} from '@turnkeep/contracts'
export { z } from 'zod'
