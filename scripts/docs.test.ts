import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join, normalize } from 'node:path'
import { expect, test } from 'vitest'

const root = join(import.meta.dirname, '..')
const pages = globSync('docs/*.md', { cwd: root })
const proseOf = (page) => readFileSync(join(root, page), 'utf8').replace(/^```[\s\S]*?^```/gm, '')

function linksOf(page) {
  const prose = proseOf(page).replace(/`[^`\n]*\]\([^`\n]*`/g, '')
  return [...prose.matchAll(/\]\(([^)\s]+)\)|(?:src|srcset)="([^"]+)"/g)]
    .map(([, link, picture]) => link ?? picture)
    .filter((link) => !/^https?:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split('#')
      return { page, link, anchor, file: path ? normalize(join(dirname(page), path)) : page }
    })
}

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )

test('every link of the manual leads to a file and a heading that exist', () => {
  const links = ['README.md', ...pages].flatMap(linksOf)
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(root, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  )
  expect(links.length).toBeGreaterThan(pages.length)
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([])
})

test('the README links to every page of the manual', () => {
  const linked = linksOf('README.md').map(({ file }) => file)
  expect(pages.filter((page) => !linked.includes(page))).toEqual([])
})
