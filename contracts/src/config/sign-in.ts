import { z } from 'zod'
import { Duration } from './values.ts'

export const SignInConfig = z.strictObject({
  sessionLife: Duration.prefault('7d').describe('How long a browser stays signed in with a link or a token.'),
})
