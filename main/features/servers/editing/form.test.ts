import { expect, test } from 'vitest'
import { entryFrom } from './form.ts'

const form = {
  name: 'kid',
  transport: 'stdio',
  target: 'run',
  variables: '',
  confined: true,
  network: 'open',
}

test('the form is read as a shell would read it, with placeholders left whole', () => {
  const target = `npx -y pkg "two words" ~/code --key=\${secretFile:key}`
  expect(entryFrom({ ...form, target, variables: 'A=1=2\r\n\r\n B = "x" ', confined: false })).toEqual({
    command: 'npx',
    args: ['-y', 'pkg', 'two words', '~/code', '--key=${secretFile:key}'],
    env: { A: '1=2', B: 'x' },
    confined: false,
  })
})

test('a pasted command of several lines, which the field has joined, gains no argument', () => {
  const { args } = entryFrom({ ...form, target: 'npx -y \\   pkg \\ two\\ words' })
  expect(args).toEqual(['-y', 'pkg', 'two words'])
})

test.each([
  [{ name: 'two words' }, 'A name has'],
  [{ target: 'a | b' }, 'one program'],
  [{ target: 'a "open' }, 'one program'],
  [{ target: 'KEY=abc npx pkg' }, 'Put KEY under Environment'],
  [{ variables: 'A=1\njust words' }, 'Line 2'],
  [{ transport: 'http', target: 'example.com' }, 'must start with http'],
])('%j is refused with its cause', (fields, cause) => {
  expect(() => entryFrom({ ...form, ...fields })).toThrow(cause)
})
