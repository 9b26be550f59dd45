/** Reads the few fields of an OTLP trace request that tests look at, from protobuf's wire format. */

/** The fields with this number that hold a whole number, bytes, text or a message. */
function fields(message: Buffer, number: number) {
  const found = []
  let at = 0
  function varint(): number {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      const byte = message[at++]
      value += (byte & 127) * scale
      if (byte < 128) return value
    }
  }
  while (at < message.length) {
    const tag = varint()
    const type = tag & 7
    const whole = type === 0 && varint()
    if (type === 0 && tag >> 3 === number) found.push(whole)
    const length = type === 2 ? varint() : ({ 1: 8, 5: 4 }[type] ?? 0)
    if (type === 2 && tag >> 3 === number) found.push(message.subarray(at, at + length))
    at += length
  }
  return found
}

const text = (message: Buffer, number: number, encoding?: 'hex') =>
  fields(message, number)[0]?.toString(encoding)

const attributes = (message: Buffer, number: number) =>
  Object.fromEntries(
    fields(message, number).map((pair) => [
      text(pair, 1),
      text(fields(pair, 2)[0], 1) ?? fields(fields(pair, 2)[0], 3)[0],
    ]),
  )

export function spansIn(request: Buffer) {
  return fields(request, 1).flatMap((ofResource) =>
    fields(ofResource, 2)
      .flatMap((ofScope) => fields(ofScope, 2))
      .map((span) => ({
        traceId: text(span, 1, 'hex'),
        spanId: text(span, 2, 'hex'),
        parentId: text(span, 4, 'hex'),
        name: text(span, 5),
        kind: ['', 'INTERNAL', 'SERVER', 'CLIENT'][fields(span, 6)[0]],
        attributes: attributes(span, 9),
        linkedTraceIds: fields(span, 13).map((link) => text(link, 1, 'hex')),
        resource: attributes(fields(ofResource, 1)[0], 1),
      })),
  )
}
