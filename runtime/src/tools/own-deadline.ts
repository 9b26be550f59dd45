/** A tool that enforces its own deadline gets this much more time to report a partial result before it is abandoned. */
export const REPORTING_MS = 10_000
