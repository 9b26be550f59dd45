/** What each provider's folder exports from its `index.ts`, under the name `adapter`. */
import type { Health, Provider, ProviderConfigOf, ProviderType } from '@turnkeep/contracts'
import { Data, type Effect } from 'effect'

export interface OpenProvider extends Provider {
  /** The window with which the server last said that it runs this model. */
  servedWindow?(model: string): number | undefined
  /** How requests have been changed to suit the server since this was last called, as sentences for operators. */
  takeAdaptations?(): string[]
}

/**
 * All that the runtime knows about one type of provider. `name` is the provider's key under `providers` in the config.
 * An `index.ts` imports no SDK itself: `open` and `openEmbedder` import the files that do.
 */
export interface ProviderAdapter<T extends ProviderType> {
  /** `inCode` holds the providers that an application gave to `startTurnkeep`, by name. */
  open(name: string, config: ProviderConfigOf<T>, inCode: Record<string, Provider>): Promise<OpenProvider>
  /** Checks the provider's health without paying for a model call. It never rejects. */
  probe(name: string, config: ProviderConfigOf<T>, models: readonly string[]): Promise<Probe>
  /** Left out by a provider that has no embeddings. */
  openEmbedder?(config: ProviderConfigOf<T>, model: string, dimensions: number | undefined): Promise<Embed>
}

/** `isConclusive` means that the result stands even if a recent call to the model succeeded. */
export type ProbeResult = Health & { isConclusive?: true }

/** What one health check found, for any of the models that it was asked about. */
export type Probe = (model: string) => ProbeResult

/** Returns a unit vector for each text, in order. */
export type Embed = (texts: string[], timeoutMs: number) => Effect.Effect<number[][], EmbeddingFailed>

/** The message contains no key, and nothing from the provider's response. */
export class EmbeddingFailed extends Data.TaggedError('EmbeddingFailed')<{
  message: string
  /** The model rejected the request, so a retry would fail too. */
  refused: boolean
  /** The server failed in a way that one of the texts may have caused, as much as an outage. */
  mayBeRefusal?: boolean
}> {}
