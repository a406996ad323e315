// Runs the benchmarks that are named, or the usual ones, and prints their figures as one Markdown table.
// Each NAME.bench.ts exports a function that takes the stage. Linux only: memory is read from /proc.
import { globSync } from 'node:fs'
import { cpus, loadavg, release, totalmem } from 'node:os'
import { basename } from 'node:path'
import { startDesktop } from '../support/desktop.ts'
import { Report } from './support/report.ts'
import { Stage } from './support/stage.ts'

const USUAL = ['commands', 'files', 'output', 'connect', 'request', 'idle', 'scale', 'network']

const known = globSync('*.bench.ts', { cwd: import.meta.dirname }).map((file) => basename(file, '.bench.ts'))
const names = process.argv.length > 2 ? process.argv.slice(2) : USUAL
const unknown = names.find((name) => !known.includes(name))
if (unknown || process.platform !== 'linux') {
  console.error(
    unknown
      ? `There is no benchmark "${unknown}". The names are: ${known.sort().join(', ')}.`
      : 'The benchmarks run on Linux only.',
  )
  process.exit(2)
}

const machine = `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Linux ${release()}, Node ${process.version}, load ${loadavg()[0].toFixed(1)} at the start`
const report = new Report()
const desktop = await startDesktop()
for (const name of names) {
  const stage = new Stage(desktop, report)
  const start = performance.now()
  try {
    const { default: run } = await import(`./${name}.bench.ts`)
    await run?.(stage)
  } catch (error) {
    console.error(`${name} failed:`, error)
    process.exitCode = 1
  } finally {
    await stage.clear()
  }
  console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s`)
}
await desktop.stop()
console.log(`\n${machine}\n\n${report.table()}`)
