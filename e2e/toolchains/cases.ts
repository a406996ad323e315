// For each tool: what the user does `outside`, what a client can then do `offline` with only what the user has,
// and what it adds `online`. Each runs in the case's own project, and the client's must print what follows them.

const MANIFEST = `echo '{"name":"app","version":"1.0.0"}' > package.json`
const pom = (parent) =>
  `echo '<project><modelVersion>4.0.0</modelVersion><parent><groupId>corp</groupId><artifactId>${parent}</artifactId><version>1</version></parent><artifactId>app</artifactId></project>' > pom.xml`
const pnpm = (program) => ({
  outside: `${MANIFEST}; ${program} add used; ${program} store path > store; cp ~/registry/fresh.tgz new.tgz`,
  offline: [
    `${program} add --offline ./new.tgz; node -r fresh -e 0; ${program} store path | diff - store
     rm -r node_modules; ${program} install --offline; node -r used -e 0; test ! -e .pnpm-store`,
    /fresh ran[\s\S]*used ran/,
  ],
  online: [`${program} add -g fresh; fresh`, /fresh ran/],
})

export const CASES = {
  npm: {
    outside: `${MANIFEST}; npm install used; (cd ~; npx -y used)`,
    offline: ['npm ci --offline; node -r used -e 0; cd /tmp; npx --offline used', /used ran\nused ran/],
    online: ['npm install fresh; npx fresh', /fresh ran/],
  },
  pnpm: pnpm('pnpm'),
  'pnpm 10': pnpm('pnpm-10'),
  'Yarn 1': {
    outside: `${MANIFEST}; yarn add used`,
    offline: ['rm -r node_modules; yarn --offline; node -r used -e 0', /used ran/],
    online: ['yarn add fresh; yarn -s fresh', /fresh ran/],
  },
  'Yarn 4': {
    outside: `${MANIFEST}; touch yarn.lock; berry add used`,
    offline: ['berry install; berry run used', /used ran/],
    online: ['berry add fresh; berry run fresh', /fresh ran/],
  },
  Bun: {
    outside: `${MANIFEST}; bun add used`,
    offline: ['rm -r node_modules; bun install; bun run used', /used ran/],
    online: ['bun add fresh; bun run fresh', /fresh ran/],
  },
  uv: {
    outside: 'uvx used; uv tool install used; uv init -q --bare --name app; uv add used',
    offline: ['uvx --offline used; used; rm -r .venv; uv run -q --offline used', /(used ran\n){3}/],
    online: ['uvx -q fresh; uv tool install -q fresh; fresh; uv add -q fresh', /(fresh ran\n){2}/],
  },
  pip: {
    outside: 'python3 -m venv .venv; .venv/bin/pip install used',
    offline: ['.venv/bin/used', /used ran/],
    online: ['.venv/bin/pip install fresh; .venv/bin/fresh', /fresh ran/],
  },
  cargo: {
    outside: `cargo init -q --lib --name app; echo 'used = "1"' >> Cargo.toml; cargo fetch`,
    offline: ['cargo check --offline', /Checking used/],
    online: [`echo 'fresh = "1"' >> Cargo.toml; cargo check`, /Checking fresh/],
  },
  Go: {
    outside: 'go mod init app; go get example.com/used@v1.0.0',
    offline: ['go run example.com/used', /used ran/],
    online: ['go install example.com/fresh@v1.0.0; ~/go/bin/fresh', /fresh ran/],
  },
  Maven: {
    // Java takes its home from the account, and not from HOME.
    outside: `mkdir .mvn; echo "-Duser.home=$HOME" > .mvn/jvm.config; ${pom('used')}; mvn -B validate`,
    offline: ['mvn -B -o validate', /BUILD SUCCESS/],
    online: [`${pom('fresh')}; mvn -B validate`, /BUILD SUCCESS/],
  },
  mise: {
    outside: `mkdir a b; printf '[env]\\nGREETING = "{{ exec(command=\\\\"echo trusted\\\\") }}"\\n' | tee a/mise.toml > b/mise.toml; mise trust a`,
    offline: [
      'cd a; mise exec -- printenv GREETING; cd ../b; ! mise exec -- printenv GREETING',
      /^trusted\n[\s\S]*not trusted/,
    ],
    online: ['cd b; mise trust; mise exec -- printenv GREETING', /trusted\n$/],
  },
  direnv: {
    outside: 'mkdir a b; echo "export GREETING=trusted" | tee a/.envrc > b/.envrc; direnv allow a',
    offline: [
      'direnv exec a printenv GREETING; ! direnv exec b printenv GREETING',
      /trusted\n[\s\S]*blocked/,
    ],
    online: ['direnv allow b; direnv exec b printenv GREETING', /trusted\n$/],
  },
  'pre-commit': {
    outside: `git init -q ~/hooks; (cd ~/hooks; printf '#!/bin/sh\\necho hook ran\\n' > hook; chmod +x hook
      echo '[{id: a, name: a, entry: hook, language: script, always_run: true, verbose: true}]' > .pre-commit-hooks.yaml
      git add .; git commit -qm one; git tag v1.0)
      echo "repos: [{repo: $HOME/hooks, rev: v1.0, hooks: [{id: a}]}]" > .pre-commit-config.yaml; git add .; pre-commit run`,
    offline: ['pre-commit install; git commit -qm one', /hook ran/],
    afterwards: 'test ! -e .git/hooks/pre-commit',
  },
  husky: {
    outside: `echo '{"scripts":{"prepare":"husky"}}' > package.json; mkdir .husky; echo 'echo hook ran' > .husky/pre-commit
      tar czhf husky.tgz -C "$(dirname "$(command -v node)")/../share/npm/node_modules" husky`,
    offline: [
      'npm install --offline -D ./husky.tgz; npm install --offline; git add package.json; git commit -qm one',
      /hook ran/,
    ],
    afterwards: '! git config core.hooksPath',
  },
  'git-lfs': {
    outside: 'git lfs install; git lfs track "*.bin"; echo one > a.bin; git add .; git commit -qm one',
    offline: [
      'echo two > b.bin; git add .; git commit -qm two; rm a.bin; git checkout .; cat a.bin; git lfs ls-files',
      /one\n.*a\.bin\n.*b\.bin/,
    ],
    afterwards: 'git lfs fsck; git log -1 --format=%s | grep two',
  },
}
