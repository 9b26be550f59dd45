import type { Config, NodeHealth } from '@turnkeep/contracts'
import { differingSections, fingerprintOf } from '@turnkeep/gateway'
import { type Finding, makeFinding } from './finding.ts'

const nameOf = ({ role, host, id }: NodeHealth): string => `${role} ${id.slice(0, 8)} on ${host}`

/** Each distinct value of `key`, with the names of the nodes that have it. */
function groupsBy(nodes: NodeHealth[], key: 'config' | 'version'): [string, string][] {
  const values = new Set(nodes.flatMap((node) => node[key] ?? []))
  return [...values].map((value) => [
    value,
    nodes
      .filter((node) => node[key] === value)
      .map(nameOf)
      .join(', '),
  ])
}

export function checkNodes(
  nodes: NodeHealth[],
  local: { file: string; config: Config } | undefined,
): Finding[] {
  const about = (subject: string) => ({ check: 'nodes', subject }) as const
  const findings = nodes
    .filter(({ status }) => status === 'silent')
    .map((node) =>
      makeFinding(
        about(nameOf(node)),
        'warn',
        'It is silent.',
        'Start it again, or mend its way to the database.',
      ),
    )
  const living = nodes.filter(({ status }) => status === 'ok')

  const versions = groupsBy(living, 'version')
  if (versions.length > 1) {
    const detail = versions.map(([version, names]) => `${version}: ${names}`).join('\n')
    findings.push(makeFinding(about('versions'), 'warn', detail, 'Finish the upgrade.'))
  }

  const configs = groupsBy(living, 'config')
  const fingerprints = configs.map(([fingerprint]) => fingerprint)
  if (configs.length === 0)
    return [
      ...findings,
      makeFinding(about('configs'), 'skip', 'Only the server’s own token may compare them.'),
    ]
  const sections = differingSections(fingerprints)
  const own = local && fingerprintOf(local.config)
  const isOwn = (fingerprint: string): boolean =>
    own !== undefined && differingSections([own, fingerprint]).length === 0
  if (sections.length > 0) {
    const lines = configs.map(
      ([each, names]) => `${isOwn(each) ? `As ${local?.file}` : 'One config'}: ${names}`,
    )
    const detail = [`They differ in: ${sections.join(', ')}.`, ...lines].join('\n')
    return [
      ...findings,
      makeFinding(about('configs'), 'fail', detail, 'Give every node the same file and variables.'),
    ]
  }
  if (own === undefined || fingerprints.some(isOwn)) return [...findings, makeFinding(about('configs'), 'ok')]
  const detail = `What runs differs from ${local?.file} in: ${differingSections([own, ...fingerprints]).join(', ')}.`
  const fix =
    'Look for a refused edit in "turnkeep alerts", a change that needs a restart, or other variables here.'
  return [...findings, makeFinding(about('configs'), 'warn', detail, fix)]
}
