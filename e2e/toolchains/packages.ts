// The packages that the cases install. They are made here, so that no case reaches a real registry.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readFileSync, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'

const sha = (kind, bytes, encoding = 'hex') => createHash(kind).update(bytes).digest(encoding)

/** Serves `used`, which the user installs outside, and `fresh`, which only the client does, for each package manager. */
export async function servePackages(world) {
  const root = join(world.home, 'registry')
  const server = createServer((request, response) => {
    const path = join(root, new URL(request.url, 'http://registry').pathname)
    const file = existsSync(path) && statSync(path).isDirectory() ? join(path, 'index.html') : path
    if (!existsSync(file)) return response.writeHead(404).end()
    const type = file.endsWith('.html') ? 'text/html' : 'application/json'
    response.writeHead(200, { 'content-type': type, 'cache-control': 'max-age=3600' }).end(readFileSync(file))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}`
  const write = (name, text, mode) => world.write(`registry/${name}`, text, mode)
  const sh = (command) => world.user(command, root)
  const read = (name) => readFileSync(join(root, name))

  for (const name of ['used', 'fresh']) {
    const manifest = { name, version: '1.0.0', bin: { [name]: 'index.js' } }
    write('package/package.json', JSON.stringify(manifest))
    write('package/index.js', `#!/usr/bin/env node\nconsole.log('${name} ran')`, 0o755)
    sh(`tar czf ${name}.tgz package`)
    const dist = {
      tarball: `${url}/${name}.tgz`,
      shasum: sha('sha1', read(`${name}.tgz`)),
      integrity: `sha512-${sha('sha512', read(`${name}.tgz`), 'base64')}`,
    }
    const time = { '1.0.0': '2020-01-01T00:00:00.000Z' }
    write(
      `npm/${name}`,
      JSON.stringify({
        name,
        'dist-tags': { latest: '1.0.0' },
        time,
        versions: { '1.0.0': { ...manifest, dist } },
      }),
    )

    const [info, wheel] = [`${name}-1.0.dist-info`, `${name}-1.0-py3-none-any.whl`]
    write(`${name}.py`, `def main(): print('${name} ran')`)
    write(`${info}/METADATA`, `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`)
    write(`${info}/WHEEL`, 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n')
    write(`${info}/entry_points.txt`, `[console_scripts]\n${name} = ${name}:main\n`)
    write(`${info}/RECORD`, `${name}.py,,\n`)
    sh(`python3 -m zipfile -c ${wheel} ${name}.py ${info}`)
    write(`simple/${name}/index.html`, `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`)

    write(`${name}-1.0.0/Cargo.toml`, `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`)
    write(`${name}-1.0.0/src/lib.rs`, 'pub fn run() {}')
    sh(`mkdir -p crates/${name}/1.0.0; tar czf crates/${name}/1.0.0/download ${name}-1.0.0`)
    const cksum = sha('sha256', read(`crates/${name}/1.0.0/download`))
    write(
      `index/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`,
      JSON.stringify({ name, vers: '1.0.0', deps: [], features: {}, cksum }),
    )

    const module = `example.com/${name}`
    for (const file of [`${module}@v1.0.0/go.mod`, `go/${module}/@v/v1.0.0.mod`])
      write(file, `module ${module}\n`)
    write(`${module}@v1.0.0/main.go`, `package main\nfunc main() { println("${name} ran") }\n`)
    write(`go/${module}/@v/list`, 'v1.0.0\n')
    write(`go/${module}/@v/v1.0.0.info`, '{"Version":"v1.0.0"}')
    const zip =
      'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()'
    sh(`python3 -c '${zip}' go/${module}/@v/v1.0.0.zip ${module}@v1.0.0/*`)

    const identity = `<groupId>corp</groupId><artifactId>${name}</artifactId><version>1</version>`
    write(
      `maven/corp/${name}/1/${name}-1.pom`,
      `<project><modelVersion>4.0.0</modelVersion>${identity}<packaging>pom</packaging></project>`,
    )
  }
  write('index/config.json', JSON.stringify({ dl: `${url}/crates` }))
  return { url, close: () => server.close().closeAllConnections() }
}

/** The user's settings, each with a token that no sandbox may see. */
export function settingsFor(url, token) {
  const host = url.replace('http:', '')
  return {
    '.gitconfig': '[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n',
    '.npmrc': `registry=${url}/npm/\n${host}/npm/:_authToken=${token}\naudit=false\nupdate-notifier=false\n`,
    '.yarnrc': `registry "${url}/npm/"\ndisable-self-update-check true\n`,
    '.yarnrc.yml': `npmRegistryServer: "${url}/npm"\nnpmAuthToken: ${token}\nenableTelemetry: false\nunsafeHttpWhitelist:\n  - 127.0.0.1\n`,
    '.config/pnpm/config.yaml': 'updateNotifier: false\n',
    '.config/uv/uv.toml': `index-url = "${url}/simple"\npython-downloads = "never"\n`,
    '.local/share/uv/credentials/credentials.toml': `# ${token}\n`,
    '.config/pip/pip.conf': `[global]\nindex-url = ${url}/simple\ndisable-pip-version-check = true\n`,
    '.cargo/config.toml': `[source.crates-io]\nreplace-with = "corp"\n[source.corp]\nregistry = "sparse+${url}/index/"\n`,
    '.cargo/credentials.toml': `[registry]\ntoken = "${token}"\n`,
    '.config/go/env': `GOPROXY=${url}/go\nGOSUMDB=off\nGOTOOLCHAIN=local\n`,
    '.config/mise/config.toml': '[settings]\noffline = true\n',
    '.m2/settings.xml': `<settings><servers><server><id>corp</id><password>${token}</password></server></servers>
      <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>${url}/maven</url></mirror></mirrors></settings>`,
  }
}
