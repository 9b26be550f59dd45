/** The dialects are here and not in the surfaces, because a long reply is converted in the runtime's pool of threads. */
import type { Surface } from '../surface.ts'
import { splitForDiscord } from './discord.ts'
import { splitForSlack } from './slack.ts'

type DialectName = NonNullable<Surface['dialect']>

const splitters: Record<DialectName, (markdown: string) => string[]> = {
  slack: splitForSlack,
  discord: splitForDiscord,
}

// The parser arranges its rules on first use, which a task's time limit must not stop halfway.
splitForSlack('*a* [b](https://c.example) https://d.example')

export function splitInDialect({ markdown, dialect }: { markdown: string; dialect: DialectName }): string[] {
  return splitters[dialect](markdown)
}
