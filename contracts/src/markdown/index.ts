export { ZERO_WIDTH_SPACE } from './dialect.ts'
export { escapeDiscord, splitForDiscord } from './discord.ts'
export { splitInDialect } from './platforms.ts'
export { escapeMrkdwn, splitForSlack } from './slack.ts'
