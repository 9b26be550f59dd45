export { slackManifest } from './manifest.ts'
export { openSlack } from './surface.ts'
