// A program that root starts. It gives up root once its code is loaded, since the checkout may be
// unreadable to anyone else, tries the sandbox, and prints what happened.
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { findPaths } from '../host/paths.ts'
import { escapees } from '../processes/escapees.fixture.ts'
import { sandboxWorld } from './world.fixture.ts'

const [folder, id] = process.argv.slice(2)
process.setgroups([])
process.setgid(Number(id))
process.setuid(Number(id))

const world = sandboxWorld({ paths: findPaths(join(folder, 'home'), join(folder, 'app')), env: { PATH: '' } })
const folders = [{ ...world.shop, hide: ['.env'] }]
const inside = async (command) => (await world.inside(command, { folders })).output
world.write('notes', 'private')
world.write('.gitconfig', '[user]\nname = Test User\nemail = user@example.com')
world.user('git init -q; echo secret > .env; mkdir locked; cp .env locked; git init -q other')
world.user('printf "locked\\nother\\n" > .git/info/exclude; chmod 0 locked other/.git')

world.chosenLimits.set('capped', { processes: 16 })
const capped = (command) => world.inside(command, { folders }, { owner: 'capped' })

// It bounds itself, and prints how many processes the kernel gave it.
const FORKS = `perl -e 'for (1..64) { $pid = fork; last if !defined $pid; if (!$pid) { sleep 9; exit } push @all, $pid } print 0 + @all; kill 9, @all'`

async function forkWithoutMeasuring() {
  // A sandbox keeps its rlimit while a command runs in it, so after this only the kernel can refuse.
  const job = await world.start('sleep 9', {
    owner: 'capped',
    confinement: { ...world.confinement, folders },
  })
  world.chosenLimits.clear()
  const { output } = await capped(FORKS)
  await job.kill()
  return Number(output)
}

const found = {
  processCap: (await capped('bash -c "ulimit -Hu"')).output,
  forked: await forkWithoutMeasuring(),
  user: await inside('id -u'),
  commit: await inside('git add -A; git commit -q --allow-empty -m one; git log --format=%an'),
  home: await inside('cat ~/notes'),
  beside: await inside('mkdir ../beside'),
  hidden: await inside('cat .env'),
  lockedHidden: await inside('chmod 700 locked; cat locked/.env'),
  lockedHooks: await inside('chmod 700 other/.git; echo x > other/.git/hooks/pre-commit'),
  replacedConfig:
    world.user('git config a.b c') +
    (await inside('git config a.b; git config a.b d; git config a.b')) +
    world.user('git config a.b'),
  keeper: await inside('ls /proc/1/fd'),
  unconfinedKeeper: (await world.run('ls /proc/$PPID/fd')).output,
  stdout: await inside('echo out > /dev/stdout'),
}
const crowd = escapees(world.shop.path)
await inside(crowd.command)
while (crowd.state() === 'starting') await setTimeout(20)
const { survivors } = await world.processes.stopAll()
console.log(JSON.stringify({ ...found, survivors, escapees: crowd.state() }))
await world.close()
