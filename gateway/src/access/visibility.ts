/**
 * The one answer to "may this caller see that?". Each kind of resource has a rule, written as data, which
 * `maySee` applies to one row and the database's queries apply as SQL. So a get, a list, a search and a stream
 * cannot disagree.
 */
import type { Authority, Config, Principal } from '@turnkeep/contracts'
import { isOperator, namesOf, privateTo } from '@turnkeep/contracts'
import type { Condition, RowFacts, Visibility } from '@turnkeep/db'
import { isVisible } from '@turnkeep/db'
import type { Caller } from './caller.ts'
import { agentsOf, ownAudience, workspaceOf } from './caller.ts'
import type { Place } from './scope.ts'
import { scopeOf, WHOLE_WORKSPACE } from './scope.ts'

/** Alternatives, of which one must hold. Each is a list of conditions that must all hold. */
type Rule = Condition[][]

const EVERY_ROW: Rule = [[]]
const NO_ROW: Rule = []

const where = (condition: Condition): Rule => [[condition]]
const either = (...rules: Rule[]): Rule => rules.flat()
const both = (a: Rule, b: Rule): Rule => a.flatMap((first) => b.map((second) => [...first, ...second]))

const SHARED_WORK = where({ field: 'scope', isOneOf: [WHOLE_WORKSPACE] })

function ofItsAgents({ agents }: Pick<Authority, 'agents'>): Rule {
  return agents === null ? EVERY_ROW : where({ field: 'agent', isOneOf: agents })
}

function ofItsOwnAudience(caller: Caller): Rule {
  const own = ownAudience(caller)
  return own === null ? NO_ROW : where({ field: 'audience', isOneOf: [own] })
}

function issuedByIt({ name }: Caller): Rule {
  return where({ field: 'issuer', isOneOf: [name] })
}

function notPrivateToOthers(caller: Caller): Rule {
  return either(where({ field: 'audience', lacksPrefix: privateTo('') }), ofItsOwnAudience(caller))
}

function allowedByItsRole(caller: Caller): Rule {
  switch (caller.principal.role) {
    case 'admin':
    case 'operator':
      return EVERY_ROW
    case 'viewer':
      return notPrivateToOthers(caller)
    case 'app':
      return either(issuedByIt(caller), ofItsOwnAudience(caller))
    case 'user':
      return ofItsOwnAudience(caller)
    case 'executor':
      return NO_ROW
  }
}

const conversation = (caller: Caller): Rule => both(ofItsAgents(caller), allowedByItsRole(caller))
const namesAsApprover = (principal: Principal): Rule =>
  where({ field: 'approvers', includesOneOf: namesOf(principal) })

const rules = {
  /** A conversation, and what derives from one: turns, actions, artifacts, grants and schedules. */
  conversation,
  /** Listing is not audited, so a list shows and searches no text that an operator would be audited for reading. */
  listedText: (caller) =>
    isOperator(caller.principal.role)
      ? both(ofItsAgents(caller), notPrivateToOthers(caller))
      : conversation(caller),
  /** A named approver sees the approval without its conversation, but never beyond the agents of their token. */
  approval: (caller) =>
    both(ofItsAgents(caller), either(allowedByItsRole(caller), namesAsApprover(caller.principal))),
  workItem(caller) {
    const ofNoOtherAgent =
      caller.agents === null
        ? EVERY_ROW
        : either(where({ field: 'agent', isNull: true }), ofItsAgents(caller))
    return either(SHARED_WORK, both(ofNoOtherAgent, allowedByItsRole(caller)))
  },
  delivery: (caller) => either(where({ field: 'conversationId', isNull: true }), conversation(caller)),
  /** An application sees only the tokens of its own users. */
  token: (caller) =>
    caller.principal.role === 'app'
      ? both(where({ field: 'role', isOneOf: ['user'] }), issuedByIt(caller))
      : EVERY_ROW,
  /** What belongs to an agent and holds nobody's text: webhooks, usage and statistics. */
  agentData: ofItsAgents,
} satisfies Record<string, (caller: Caller) => Rule>

export type Resource = keyof typeof rules

function toVisibility(workspaceId: string | null, rule: Rule): Visibility {
  return rule.some((conditions) => conditions.length === 0) ? { workspaceId } : { workspaceId, anyOf: rule }
}

/** The rows of this kind that the caller may see, for a query. `workspace` has passed `checkWorkspace`. */
export function visibleTo(caller: Caller, resource: Resource, workspace?: string): Visibility {
  return toVisibility(workspaceOf(caller, workspace), rules[resource](caller))
}

/** The same rule, for a row that is already at hand. */
export function maySee(caller: Caller, resource: Resource, row: RowFacts, workspace?: string): boolean {
  return isVisible(visibleTo(caller, resource, workspace), row)
}

/** Anyone who sees a card on a surface can press its buttons. Someone who is not let in there counts only where a rule names them. */
export function approvalsVisibleOnSurface(
  workspaceId: string,
  principal: Principal,
  isLetIn: boolean,
): Visibility {
  return toVisibility(workspaceId, isLetIn ? EVERY_ROW : namesAsApprover(principal))
}

/** An agent sees the work items of its conversation's scope, and the shared ones. */
export function workVisibleIn(place: Pick<Place, 'workspaceId' | 'audience' | 'issuer'>): Visibility {
  return toVisibility(
    place.workspaceId,
    where({ field: 'scope', isOneOf: [WHOLE_WORKSPACE, scopeOf(place)] }),
  )
}

/** A token that is limited to some agents sees only their collections. `chosen` narrows the answer to one. */
export function collectionsVisibleTo(caller: Caller, config: Config, chosen?: string): string[] | 'all' {
  if (caller.agents === null) return chosen === undefined ? 'all' : [chosen]
  return agentsOf(caller, config)
    .flatMap((agent) => agent.knowledge)
    .filter((collection) => collection === (chosen ?? collection))
}

export function documentsIn(workspaceId: string | null, collections: readonly string[] | 'all'): Visibility {
  return toVisibility(
    workspaceId,
    collections === 'all' ? EVERY_ROW : where({ field: 'collection', isOneOf: collections }),
  )
}
