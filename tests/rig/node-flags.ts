/** An embedded database of the tests ends before optimising its WebAssembly would pay, which takes seconds. */
export const NODE_FLAGS = ['--liftoff-only']
