/** zod probes for `eval` as its first schema is made, which the content security policy would report. */
import { config } from 'zod'

config({ jitless: true })
