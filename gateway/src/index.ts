export { newSecret } from './access/authenticate.ts'
export type { NodeRole } from './node/self.ts'
export { type NodeOptions, type RunningNode, startNode } from './node/start.ts'
export type { Connectors } from './surfaces/surfaces.ts'
