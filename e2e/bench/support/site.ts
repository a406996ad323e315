// The server that the network benchmark talks to, in a process of its own: a large file, a small one, and an npm
// registry of made-up packages. Its arguments are its address, its name and a scratch folder.
import { execFileSync } from 'node:child_process'
import { createHash, randomBytes } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { Readable } from 'node:stream'

const PACKAGES = 200
const FILES_IN_EACH = 10
const MEGABYTE = Buffer.alloc(1e6, 'x')

const [address, host, folder] = process.argv.slice(2)
const bodies = new Map([['/small', Buffer.from('x')]])

mkdirSync(join(folder, 'package'), { recursive: true })
for (let index = 0; index < PACKAGES; index++) {
  // Each depends on the next four in a tree, so npm finds them level by level, as in a real project.
  const children = [1, 2, 3, 4].map((child) => index * 4 + child).filter((child) => child < PACKAGES)
  const dependencies = Object.fromEntries(children.map((child) => [`part-${child}`, '1.0.0']))
  const manifest = { name: `part-${index}`, version: '1.0.0', dependencies }
  writeFileSync(join(folder, 'package/package.json'), JSON.stringify(manifest))
  for (let file = 0; file < FILES_IN_EACH; file++)
    writeFileSync(join(folder, `package/${file}.js`), `// ${randomBytes(2500).toString('hex')}\n`)
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: folder })
  const dist = {
    tarball: `http://${host}/${manifest.name}.tgz`,
    integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}`,
  }
  const versions = { '1.0.0': { ...manifest, dist } }
  const packument = { name: manifest.name, 'dist-tags': { latest: '1.0.0' }, versions }
  bodies
    .set(`/${manifest.name}`, Buffer.from(JSON.stringify(packument)))
    .set(`/${manifest.name}.tgz`, tarball)
}

createServer(({ url }, response) => {
  if (url === '/large')
    Readable.from(Array(500).fill(MEGABYTE)).pipe(response.setHeader('Content-Length', 500e6))
  else response.writeHead(bodies.has(url) ? 200 : 404).end(bodies.get(url))
}).listen(80, address, () => console.log('ready'))
