/** Mistakes in the YAML itself. The parser's own messages can quote the file, so none is passed on. */
import { type ErrorCode, visit } from 'yaml'
import { lookalikeFault, lookalikeIn } from './lookalikes.ts'
import { type Fault, offsetOf, type Path, pathOf, type Source } from './source.ts'

const INDENT_OR_COLON =
  'Indent this line as its neighbours are, with a space after the colon, and quote a value that holds ": ".'

const MESSAGES: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'A backslash in double quotes starts an escape: use single quotes here.',
  BAD_INDENT: 'Indent this line as its neighbours are, and close any bracket that is open above it.',
  BAD_SCALAR_START: 'A value that starts with this character needs quotes.',
  BLOCK_AS_IMPLICIT_KEY: INDENT_OR_COLON,
  DUPLICATE_KEY: 'This key is there twice: keep one.',
  MISSING_CHAR: 'A closing quote or bracket, a comma, or a colon with its space is missing here or above.',
  MULTILINE_IMPLICIT_KEY: INDENT_OR_COLON,
  MULTIPLE_DOCS: 'A config is one YAML document: remove this "---".',
  TAB_AS_INDENT: 'YAML is indented with spaces: replace the tab.',
  TAG_RESOLVE_FAILED: 'A value that starts with "!" needs quotes.',
}

/** Recognises common causes that the parser's error code does not reveal. */
function hintAt(text: string, offset: number): string | undefined {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1)
  if (line.startsWith('```')) return 'Remove this Markdown fence, and the one at the end.'
  if (text.startsWith('${', offset - 1)) return 'Between brackets or braces, "${NAME}" needs quotes.'
  // A "*" as in a cron expression or a wildcard. Followed only by a name, it is a YAML alias.
  if (/(: |- |[[,])\s*\*(?![\w-]+\s*($|[,\]}#]))/.test(line))
    return 'A value that starts with "*" needs quotes.'
  return lookalikeIn(line)
}

function keyAt({ document }: Source, offset: number): Path {
  let path: Path = []
  visit(document, {
    Scalar(role, node, ancestors) {
      if (role === 'key' && offsetOf(node) === offset) path = pathOf(ancestors, node)
    },
  })
  return path
}

function aliasFault({ document }: Source): Fault | undefined {
  let fault: Fault | undefined
  visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document)
      if (target && !ancestors.includes(target)) return
      const message = target
        ? 'This alias stands inside its own anchor.'
        : 'No anchor of this name stands above: add it, or quote a value that starts with "*".'
      fault ??= { offset: offsetOf(alias), path: pathOf(ancestors, alias), message }
    },
  })
  return fault
}

/** Returns only the first mistake, as the others mostly follow from it. */
export function syntaxFault(source: Source): Fault | undefined {
  const lookalike = lookalikeFault(source)
  if (lookalike) return lookalike
  const { document, text } = source
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
  if (!error) return aliasFault(source)
  const [offset] = error.pos
  const message =
    hintAt(text, offset) ??
    MESSAGES[error.code] ??
    'This is not valid YAML: check its indentation, quotes and brackets.'
  return { offset, path: error.code === 'DUPLICATE_KEY' ? keyAt(source, offset) : [], message }
}
