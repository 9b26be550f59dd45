/**
 * How a turn's authority, origin and lineage are laid out in rows and job payloads: as `principal`, `tokenId` and a
 * JSON object named `mandate`. The layout belongs to the stored format, and no other package sees it.
 */
import type { Authority, GivenCall, Lineage, Origin, Principal } from '@turnkeep/contracts'
import { Envelope, NO_LINEAGE } from '@turnkeep/contracts'

export interface StoredAuthority {
  principal: Principal
  tokenId: string | null
  mandate: {
    agents?: readonly string[] | undefined
    tools?: string[][] | undefined
    surface?: string | undefined
    origin?: StoredOrigin | undefined
    ancestors?: Lineage['ancestors'] | undefined
    payer?: Lineage['root']
    followsChildResult?: boolean | undefined
    hops?: number | undefined
    mark?: Lineage['mark']
    timezone?: string | undefined
    trace?: Lineage['trace']
    call?: GivenCall | undefined
  }
}

type StoredOrigin =
  | { kind: 'delegate' | 'delegate-later' | 'task' | 'schedule' | 'heartbeat'; id: string }
  | {
      kind: 'continuation'
      id: Extract<Origin, { kind: 'continuation' }>['cause']
      turnId?: string | undefined
    }

/** What a later turn inherits from whoever made a schedule, a task or a signal. */
export interface Maker {
  authority: Authority
  lineage: Lineage
}

/** The values that a turn is started with. */
export interface TurnTerms extends Maker {
  origin: Origin
  givenCall: GivenCall | undefined
}

type GivenTerms = Pick<Envelope, keyof TurnTerms>

function encodeOrigin(origin: Origin): StoredOrigin | undefined {
  switch (origin.kind) {
    case 'message':
      return undefined
    case 'continuation':
      return { kind: 'continuation', id: origin.cause, turnId: origin.turnId }
    case 'delegation':
      return { kind: origin.waits ? 'delegate' : 'delegate-later', id: origin.actionId }
    case 'task':
      return { kind: 'task', id: `${origin.itemId}/${origin.key}/${origin.run}` }
    case 'schedule':
    case 'heartbeat':
      return { kind: origin.kind, id: origin.scheduleId }
  }
}

function decodeOrigin(stored: StoredOrigin | undefined): Origin {
  switch (stored?.kind) {
    case undefined:
      return { kind: 'message' }
    case 'continuation':
      return { kind: 'continuation', cause: stored.id, turnId: stored.turnId }
    case 'delegate':
    case 'delegate-later':
      return { kind: 'delegation', actionId: stored.id, waits: stored.kind === 'delegate' }
    case 'task': {
      const [itemId = '', key = '', run] = stored.id.split('/')
      return { kind: 'task', itemId, key, run: Number(run) }
    }
    case 'schedule':
    case 'heartbeat':
      return { kind: stored.kind, scheduleId: stored.id }
  }
}

/** Replaces the four values with their stored layout, and leaves the other fields as they are. */
export function encodeTerms<T extends GivenTerms>(value: T): Omit<T, keyof TurnTerms> & StoredAuthority {
  const { authority, origin, lineage = NO_LINEAGE, givenCall, ...rest } = value
  const { principal, tokenId, agents, toolLists, policySurface } = authority
  const mandate = {
    agents: agents ?? undefined,
    tools: toolLists.length > 0 ? toolLists : undefined,
    surface: policySurface,
    origin: origin && encodeOrigin(origin),
    ancestors: lineage.ancestors.length > 0 ? lineage.ancestors : undefined,
    payer: lineage.root,
    followsChildResult: lineage.followsChildResult,
    hops: lineage.hops || undefined,
    mark: lineage.mark,
    timezone: lineage.timezone,
    trace: lineage.trace,
    call: givenCall,
  }
  return { ...rest, principal, tokenId, mandate }
}

export function decodeMaker<T extends StoredAuthority>(row: T): Omit<T, keyof StoredAuthority> & Maker {
  const { principal, tokenId, mandate, ...rest } = row
  const {
    agents = null,
    tools = [],
    surface,
    ancestors = [],
    payer: root,
    followsChildResult,
    hops = 0,
    mark,
    timezone,
    trace,
  } = mandate
  const authority = { principal, tokenId, agents, toolLists: tools, policySurface: surface }
  return { ...rest, authority, lineage: { ancestors, root, followsChildResult, hops, mark, timezone, trace } }
}

export function decodeTerms<T extends StoredAuthority>(row: T): Omit<T, keyof StoredAuthority> & TurnTerms {
  return { ...decodeMaker(row), origin: decodeOrigin(row.mandate.origin), givenCall: row.mandate.call }
}

/** A row of the board, which keeps the layout in its column `maker`. */
export type WithMaker<T> = Omit<T, 'maker'> & { maker: Maker }

export function decodeMakerColumn<T extends { maker: StoredAuthority }>(row: T): WithMaker<T> {
  return { ...row, maker: decodeMaker(row.maker) }
}

export function encodeMaker({ authority, lineage }: Maker): StoredAuthority {
  return encodeTerms({ authority, lineage })
}

export type StoredEnvelope = Omit<Envelope, keyof TurnTerms> &
  Pick<StoredAuthority, 'tokenId'> & { sender: Principal; mandate?: StoredAuthority['mandate'] }

export function encodeEnvelope(envelope: Envelope): StoredEnvelope {
  const { principal: sender, ...rest } = encodeTerms(envelope)
  return { ...rest, sender }
}

export function decodeEnvelope({ sender: principal, mandate = {}, ...rest }: StoredEnvelope): Envelope {
  return Envelope.parse(decodeTerms({ ...rest, principal, mandate }))
}
