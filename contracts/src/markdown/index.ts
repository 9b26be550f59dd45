export { breakFences, type Dialect, ZERO_WIDTH_SPACE } from './dialect.ts'
export { splitMarkdown } from './split.ts'
