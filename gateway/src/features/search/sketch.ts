/**
 * A sketch is a vector's SimHash, which is much cheaper to compare than the vector. Each bit says on which side of one
 * pseudo-random plane the vector lies, so the share of bits in which two sketches differ estimates the angle between
 * their vectors. Sketches are stored, so the planes must never change.
 */
import { createHash } from 'node:crypto'
import type { Embedding } from '@turnkeep/db'

const BITS = 1024

let planes = new Int8Array()

function planesFor(dimensions: number): Int8Array {
  if (planes.length !== BITS * dimensions) {
    planes = new Int8Array(
      createHash('shake256', { outputLength: BITS * dimensions })
        .update('planes')
        .digest(),
    )
  }
  return planes
}

export function withSketch(vector: number[]): Embedding {
  const all = planesFor(vector.length)
  let sketch = ''
  for (let start = 0; start < all.length; start += vector.length) {
    let side = 0
    for (let at = 0; at < vector.length; at++) side += (vector[at] ?? 0) * (all[start + at] ?? 0)
    sketch += side > 0 ? '1' : '0'
  }
  return { vector, sketch }
}
