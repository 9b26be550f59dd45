export * from './host.ts'
export { Models } from './models/models.ts'
export { runTurn } from './turn.ts'
