// One script of everyday commands runs confined in one copy of a project, and as the user in another.
import { expect, onTestFinished, test } from 'vitest'
import { sandboxWorld } from '../world.fixture.ts'
import { GIT_CONFIG, STATE } from './git-guard.fixture.ts'

const SAME_COMMITS = 'export GIT_AUTHOR_DATE=2024-01-01T00:00:00Z GIT_COMMITTER_DATE=2024-01-01T00:00:00Z'
const PROJECT = `${SAME_COMMITS}; git init -q; mkdir .husky keys tool
  echo : > .husky/pre-commit; echo one | tee .envrc .env.example keys/prod.pem > app
  echo '{"name":"shop","version":"1.0.0","scripts":{"test":"node -e \\"require(\\u0027tool\\u0027)\\""}}' > package.json
  echo '{"name":"tool","version":"1.0.0"}' > tool/package.json; touch tool/index.js
  printf 'node_modules\\n*.tgz\\n.env\\n' > .gitignore; git add -A; git commit -qm first; echo secret > .env
  git init -q --bare .git/server; git remote add origin .git/server; git push -q origin main main:shared`

/** Each with the exit code that it has outside, if that is not 0. */
const COMMANDS = [
  'git status',
  'git log --oneline',
  'git switch -c feature',
  'echo two >> app; git diff',
  ['git diff --quiet', 1],
  'git add -A',
  'git diff --cached --stat',
  'git commit -m second',
  'echo new > notes; git add notes',
  'git commit --amend --no-edit',
  'git mv notes notes.txt',
  'git commit -am rename',
  'git tag -a v0 -m v0',
  'git describe',
  'git push -u origin feature',
  'git branch -m feature topic',
  'echo three >> app; touch loose; git stash -u',
  'git switch main',
  'echo other > app; git commit -am other',
  ['git merge topic', 1],
  'git merge --abort',
  'git switch -',
  ['git rebase main', 1],
  'echo both > app; git add app',
  'git rebase --continue',
  ['git stash pop', 1],
  'git reset --hard',
  'git clean -fd',
  'git stash drop',
  'git checkout main',
  'git cherry-pick topic~',
  'git revert --no-edit HEAD',
  'git reset --soft HEAD~2',
  'git merge --no-ff --no-edit topic',
  'git rm notes.txt',
  'git restore --staged --worktree notes.txt',
  'git blame app',
  ['git grep absent', 1],
  'git fetch --prune',
  'git switch --track origin/shared',
  'git pull --rebase origin feature',
  'git format-patch -1 --stdout > .git/patch; git reset --hard HEAD~',
  'git am .git/patch',
  'git bisect start HEAD HEAD~2',
  'git bisect reset',
  ['git switch absent', 128],
  ['git commit -m nothing', 1],
  'git remote add fork https://example.com/shop.git',
  'git branch -D topic',
  'other=$(mktemp -d); git worktree add --detach $other main && git worktree remove $other',
  'git worktree list',
  'git gc --quiet',
  'npm pack ./tool',
  'npm install ./tool-1.0.0.tgz',
  'npm ci',
  'npm test',
  ['npm run absent', 1],
  'git add -A; git commit -m dependency',
  'npm version patch',
  'git push --tags origin HEAD',
].map((each) => (typeof each === 'string' ? [each, 0] : each))

const NPM = 'export npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false'
const SCRIPT = [
  SAME_COMMITS,
  NPM,
  ...COMMANDS.map(([command]) => `code=0; (${command}) > /dev/null 2>&1 || code=$?; echo $code`),
].join('\n')

test.runIf(process.platform === 'linux')(
  `${COMMANDS.length} git and package commands give the same exit codes and repository inside as outside`,
  { timeout: 120_000 },
  async () => {
    const world = sandboxWorld()
    onTestFinished(() => world.close())
    world.write('.gitconfig', GIT_CONFIG)
    const [inside, outside] = [world.shop.path, world.folder('code/twin').path]
    for (const folder of [inside, outside]) world.user(PROJECT, folder)
    const labelled = (output) =>
      output
        .trim()
        .split('\n')
        .map((code, at) => [COMMANDS[at]?.[0], Number(code)])
    const repository = (folder) =>
      world.user(
        `${STATE}; git for-each-ref; git -C .git/server for-each-ref; git config --local -l | sort`,
        folder,
      )

    expect(labelled(world.user(SCRIPT, outside))).toEqual(COMMANDS)
    const folders = [{ ...world.shop, hide: ['.env*', 'keys/'] }]
    expect(labelled((await world.inside(SCRIPT, { folders })).output)).toEqual(COMMANDS)
    expect(repository(inside)).toBe(repository(outside))
  },
)
