/**
 * Stops the server when npm has gone. npm passes a signal only to the shell that it started, which dies and would
 * leave the server running.
 */

const POLL_MS = 250
/**
 * Matches `npx turnkeep` and scripts such as "turnkeep serve". A script with `&` is meant to outlive npm, and does
 * not match.
 */
const RUNS_TURNKEEP = /^['"]?turnkeep['"]?(\s[^&]*)?$/

const parent = process.ppid

export function onLauncherGone(stop: () => void): void {
  if (!RUNS_TURNKEEP.test(process.env.npm_lifecycle_script ?? '')) return
  setInterval(() => process.ppid === parent || stop(), POLL_MS).unref()
}
