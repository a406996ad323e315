import { assert, property, string, uniqueArray } from 'fast-check'
import { expect, test } from 'vitest'
import { offeredName, prefixFor } from './child-tool.ts'

test('offered names are short, plain and distinct, whatever servers and tools are called', async () => {
  const names = uniqueArray(string({ minLength: 1, maxLength: 60, size: 'max' }), { maxLength: 6 })
  await assert(
    property(names, names, (servers, tools) => {
      const prefixes = []
      for (const [id, name] of [...servers, ...servers].entries())
        prefixes.push(prefixFor(name, String(id), (prefix) => prefixes.includes(prefix)))
      const offered = prefixes.flatMap((prefix) => tools.map((tool) => offeredName(prefix, tool)))
      expect(offered.filter((name) => !/^[\w-]{1,40}$/.test(name))).toEqual([])
      expect(new Set(offered).size).toBe(offered.length)
    }),
    { seed: 4 },
  )
})

test("a name that fits is kept, and one server's name cannot spell another's tool", () => {
  const free = () => false
  expect(offeredName(prefixFor('my_server', '1', free), 'get-sum')).toBe('my_server__get-sum')
  expect(offeredName(prefixFor('a__b', '1', free), 'c')).not.toBe(offeredName('a', 'b__c'))
})
