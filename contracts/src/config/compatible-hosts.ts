import { z } from 'zod'

/** The hosts of the Chat Completions API whose differences are known in advance. Any other works too. */
export const CompatibleHost = z.enum([
  'openrouter',
  'deepseek',
  'mistral',
  'groq',
  'xai',
  'ollama',
  'vllm',
  'llama.cpp',
])
export type CompatibleHost = z.infer<typeof CompatibleHost>
