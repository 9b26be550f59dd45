/** A tool that keeps its own deadline has this much longer to say how far it got, before it is given up on. */
export const REPORTING_MS = 10_000
