/** npm passes a signal only to the shell that it started, which dies of it and leaves the server behind. */

const POLL_MS = 250
/** What `npx turnkeep` and a script such as "turnkeep serve" give. One that ends in `&` means to leave. */
const RUNS_TURNKEEP = /^['"]?turnkeep['"]?(\s[^&]*)?$/

const parent = process.ppid

export function onLauncherGone(stop: () => void): void {
  if (!RUNS_TURNKEEP.test(process.env.npm_lifecycle_script ?? '')) return
  setInterval(() => process.ppid === parent || stop(), POLL_MS).unref()
}
