import { ready } from './ready.js'

if (!(await ready())) process.exitCode = 1
