import { expect, test } from 'vitest'
import { fromHttpFailure } from './http-errors.ts'

test.each([
  ['prompt is too long: 213462 tokens > 200000 maximum', 200_000],
  [
    'input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000, decrease input length',
    200_000,
  ],
  ['The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).', 1_048_575],
  ['This model’s maximum prompt length is 131072 but the request contains 537812 tokens.', 131_072],
  ['maximum context length is 8192 tokens. However, you requested 10000 tokens (6000 in the messages)', 8192],
  [
    'maximum context length is 4096 tokens and your request has 2104 input tokens (2000 > 4096 - 2104).',
    4096,
  ],
  ['Your request exceeded model token limit: 262144 (requested: 291351)', 262_144],
  ['Prompt contains 40000 tokens, too large for model with 32768 maximum context length', 32_768],
  ['request (5000 tokens) exceeds the available context size (4096 tokens)', 4096],
  ['context_length_exceeded Input tokens exceed the configured limit of 272,000 tokens.', 272_000],
  ['Input is too long for requested model.', undefined],
])('the overflow "%s" names its window', (wording, window) => {
  expect(fromHttpFailure({ status: 400, headers: undefined, wording })).toMatchObject({
    code: 'context_overflow',
    window,
  })
})

const inner = JSON.stringify({ error: { code: 400, message: 'No signature.', status: 'INVALID_ARGUMENT' } })
test.each([
  [
    { type: 'error', error: { type: 'invalid_request_error', message: 'Bad.' }, request_id: 'req_1' },
    '“Bad.” (code invalid_request_error, request id req_1).',
  ],
  [
    { code: 400, message: 'Provider returned error', metadata: { raw: inner } },
    '“Provider returned error: No signature.” (code INVALID_ARGUMENT).',
  ],
  [
    { message: { detail: [{ loc: ['body', 'x'], msg: 'Not permitted', input: 'private' }] } },
    '“body.x: Not permitted”',
  ],
  [`[${inner}]`, '“No signature.” (code INVALID_ARGUMENT).'],
  ['<html><h1>502 Bad\nGateway</h1></html>', '“502 Bad Gateway”'],
  ['Cannot read "PIN is 4711"', '“Cannot read "[from the prompt]"”'],
])('the provider’s words are read from %j', (body, quoted) => {
  const { quote } = fromHttpFailure({ status: 400, headers: undefined, wording: '', body })
  const prompt = [{ role: 'user' as const, text: '<context>\n</context>\n\nPIN is 4711' }]
  expect(quote?.([], prompt)).toBe(` The provider said: ${quoted}`)
})
