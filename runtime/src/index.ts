export {
  HISTORY_TYPES,
  INPUT_DROPPING_ERRORS,
  messagesOf,
  type ProjectedMessage as Line,
  project,
} from './context/blocks.ts'
export { COPY_FORMAT, copiesIn, SEARCH_TOOLS } from './context/copies.ts'
export { copiesQuotedIn, quoteFinder, type Range, replaceRanges } from './context/quotes.ts'
export { contextSharesOf, tokensIn, withinLearnedWindow } from './context/tokens.ts'
export {
  hasWithholdingChanged,
  mayBeDelayed,
  recordedWithholding,
  THE_SUMMARY,
  WITHHELD,
  withhold,
  withholdFromPrompt,
} from './context/withholding.ts'
export { typeOfBytes } from './documents/signatures.ts'
export * from './host.ts'
export { Breakers } from './models/breakers.ts'
export { smallestWindow } from './models/description.ts'
export { loadEmbedder } from './models/embedder.ts'
export { Models } from './models/models.ts'
export { type Embed, EmbeddingFailed } from './models/providers/adapter.ts'
export { probeProvider } from './models/providers/registry.ts'
export { learnScale, likelyFactor } from './models/token-scale.ts'
export { type Trial, tryAgent } from './models/trial.ts'
export { type CallObserver, type ObservedModelCall, Observer } from './observer.ts'
export { findSchemaError } from './output/schema.ts'
export { runTask, TaskFailed } from './pool/pool.ts'
export type { TaskOwner } from './pool/shares.ts'
export { resultOfBody, textOfBody } from './tools/body.ts'
export {
  type Credential,
  type CredentialLink,
  type CredentialRequest,
  NO_CREDENTIALS,
} from './tools/credentials.ts'
export { tryOnce } from './tools/execution.ts'
export { type ExecutorLink, PICK_UP_TIMEOUT_MS, type RemoteCall } from './tools/executors/link.ts'
export { openMachineTools } from './tools/executors/machine.ts'
export { remoteName } from './tools/executors/source.ts'
export { createSigner, signedHeaders } from './tools/http/headers.ts'
export { post } from './tools/http/send.ts'
export { loadOAuth, type OAuth } from './tools/mcp/load-oauth.ts'
export { mayGrant, namespaceOf } from './tools/mcp/names.ts'
export type { AuthorisationServer, RegisteredClient, Tokens } from './tools/mcp/oauth.ts'
export { loadModule } from './tools/modules/load-module.ts'
export { OAuthFailure } from './tools/oauth-failure.ts'
export { unknownOutcomeText } from './tools/pipeline.ts'
export { compare, valueAt } from './tools/policy/comparison.ts'
export { decide, dependsOnCall, isListed } from './tools/policy/policy.ts'
export { meansOtherSource, sourcePrefixesOf } from './tools/policy/prefixes.ts'
export { MAX_RESULT_BYTES, OVERFLOW_FILE, present, resultLimit, truncate } from './tools/presentation.ts'
export { presentWithinDeadline } from './tools/presenting.ts'
export { MASK, maskFields, redact, sensitiveFields } from './tools/redaction.ts'
export { findSecrets } from './tools/secrets.ts'
export type { ConfigOrigin, SourceContext } from './tools/source.ts'
export { Toolbox } from './tools/toolbox.ts'
export { findToolSchemaError } from './tools/validation.ts'
export { flowOfFetch } from './tools/web-fetch/flow.ts'
export { runTurn, type TurnServices } from './turn.ts'
