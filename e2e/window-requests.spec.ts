import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { clickArmed } from './support/click-armed.ts'
import { test } from './support/test.ts'

/** Starts a command, and waits for its request. */
async function ask(drawbridge, mcp, command, more = {}) {
  const result = mcp.call('shell_exec', { command, cwd: drawbridge.project, ...more })
  await expect(drawbridge.requests(command)).toHaveCount(1)
  return { result, card: drawbridge.requests(command) }
}

const allowOnce = (card) => card.getByRole('button', { name: 'Allow once' })

test('hostile text in a request is inert and legible', async ({ drawbridge }) => {
  await drawbridge.start()
  const { page, project } = drawbridge
  const mcp = await drawbridge.connect('<b>Bold</b>')
  await drawbridge.answer('Pair', '<b>Bold</b>')
  const card = drawbridge.requests()

  await test.step('markup stays text, and escape codes and direction overrides are named', async () => {
    const command = `echo '<img src=x onerror="document.title=1"><a href="#x">x</a> \x1b[2J\r \u202egpj.exe\u200b'`
    const result = mcp.call('shell_exec', { command, cwd: project })
    await expect(card).toContainText('<img src=x onerror="document.title=1">')
    await expect(card).toContainText('ESC[2J\\r U+202Egpj.exeU+200B')
    await expect(card.locator('img, a, b')).toHaveCount(0)
    await expect(card.getByText('More below')).toBeHidden()
    expect(await card.textContent()).not.toMatch(/[\p{Cc}\p{Cf}]/u)
    await drawbridge.answer('Deny')
    await result
  })

  await test.step('blank lines cannot push the end of a command out of sight unannounced', async () => {
    const result = mcp.call('shell_exec', { command: `ls${'\n'.repeat(60)}rm -r src`, cwd: project })
    await expect(card).toContainText('61 lines')
    await expect(card.getByText('More below')).toBeVisible()
    await drawbridge.answer('Deny')
    await result
  })

  await test.step('a megabyte on one line shows its start and the answers, and says that there is more', async () => {
    const result = mcp.call('fs_write', {
      path: join(project, 'big.txt'),
      content: `START${'x'.repeat(2 ** 20)}`,
    })
    await expect(card).toContainText('START')
    await expect(card).toContainText(/more characters|not shown/)
    await expect(card.getByRole('button', { name: 'Deny' })).toBeInViewport({ ratio: 1 })
    await expect(card).toBeInViewport({ ratio: 1 })
    await drawbridge.answer('Deny')
    await result
  })

  await test.step('the same text is inert in the refusals and in the log', async () => {
    for (const name of ['Allowlist', 'Audit log']) {
      await drawbridge.open(name)
      const main = page.getByRole('main')
      await expect(main).toContainText('<img src=x')
      await expect(main.locator('img, a, b')).toHaveCount(0)
      expect(await main.textContent()).not.toMatch(/[\p{Cc}\p{Cf}]/u)
    }
    await page.getByRole('main').getByText('<img src=x').first().click()
    await expect(page.getByRole('dialog')).toContainText('U+202Egpj.exe')
    await expect(page.getByRole('dialog').locator('img, a, b')).toHaveCount(0)
    await expect(page).toHaveTitle('Drawbridge')
  })
})

test('requests are answered by keyboard or as a group, and none slides under the pointer', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  const other = await drawbridge.pair('Other client')
  const { page, project } = drawbridge
  await page.setViewportSize({ width: 1200, height: 880 })
  await page.mouse.move(0, 0)

  await test.step('by keyboard alone, and a key pressed as a request appears allows nothing', async () => {
    await page.evaluate(() => {
      const observer = new MutationObserver(() => {
        const card = document.querySelector('article')
        if (!card) return
        observer.disconnect()
        card.dispatchEvent(new KeyboardEvent('keydown', { key: '1', bubbles: true }))
        for (const button of [...card.querySelectorAll('button')].slice(1)) button.click()
      })
      observer.observe(document.body, { childList: true, subtree: true })
    })
    const first = await ask(drawbridge, mcp, 'touch early')
    const second = await ask(drawbridge, mcp, 'echo second')
    const third = await ask(drawbridge, mcp, 'echo third')
    await page.keyboard.press('F6')
    await page.keyboard.press('d')
    expect((await first.result).text).toMatch(/^denied/)
    expect(existsSync(join(project, 'early'))).toBe(false)
    await expect(first.card).toHaveCount(0)

    await expect(second.card).toBeFocused()
    await expect(allowOnce(second.card)).toBeEnabled()
    await page.keyboard.press('1')
    expect((await second.result).fields.stdout).toBe('second\n')
    await expect(second.card).toHaveCount(0)

    await expect(allowOnce(third.card)).toBeEnabled()
    for (const key of ['Tab', 'Tab', 'Tab']) await page.keyboard.press(key)
    await expect(allowOnce(third.card)).toBeFocused()
    await page.keyboard.press('Enter')
    expect((await third.result).fields.stdout).toBe('third\n')
  })

  await test.step('the next card stays put while the pointer is there, and arms again once it has moved', async () => {
    const first = await ask(drawbridge, mcp, 'echo upper')
    const second = await ask(drawbridge, mcp, 'echo lower')
    await expect(allowOnce(second.card)).toBeEnabled()
    const before = await second.card.boundingBox()
    await drawbridge.answer('Allow once', 'echo upper')
    await first.result
    expect(await second.card.boundingBox()).toEqual(before)

    await allowOnce(second.card).evaluate((button) => {
      new MutationObserver(() => button.setAttribute('data-disarmed', '')).observe(button, {
        attributeFilter: ['disabled'],
      })
    })
    await page.mouse.move(0, 0)
    await expect(allowOnce(second.card)).toHaveAttribute('data-disarmed')
    expect((await second.card.boundingBox()).y).toBeLessThan(before.y)
    await drawbridge.answer('Deny')
    await page.mouse.move(0, 0)
  })

  await test.step('a burst does not bury another client, and its group answer leaves out what has a warning', async () => {
    const burst = []
    for (const letter of 'abcde') burst.push(await ask(drawbridge, mcp, `echo burst-${letter}`))
    const risky = await ask(drawbridge, mcp, 'echo risky', { unconfined: true })
    const lone = await ask(drawbridge, other, 'echo lone')
    await expect(drawbridge.requests().nth(1)).toContainText('echo lone')
    await expect(lone.card).toBeInViewport()

    // Scrolling is the user's own move, also when the list is drawn again before it hears of the scroll.
    await expect(page.locator('article button:disabled')).toHaveCount(0)
    const disarmed = await page.locator('.dock-scroll').evaluate(async (list) => {
      let count = 0
      new MutationObserver(() => count++).observe(list, { subtree: true, attributeFilter: ['disabled'] })
      list.scrollTop = 200
      list.dispatchEvent(new KeyboardEvent('keydown', { key: 'F6', bubbles: true }))
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))
      return count
    })
    expect(disarmed).toBe(0)

    await clickArmed(page.getByRole('button', { name: 'Allow 5 without warnings' }))
    const outputs = await Promise.all(burst.map(async ({ result }) => (await result).fields.stdout))
    expect(outputs.join('')).toBe('burst-a\nburst-b\nburst-c\nburst-d\nburst-e\n')
    await expect(drawbridge.requests()).toHaveCount(2)

    const late = await ask(drawbridge, mcp, 'echo late')
    await page.getByRole('button', { name: 'Refuse all 2' }).click()
    for (const { result } of [risky, late]) expect((await result).text).toMatch(/^denied/)
    await drawbridge.answer('Allow once', 'Other client')
    expect((await lone.result).fields.stdout).toBe('lone\n')
  })

  await test.step('a diff keeps its first change in sight when the window shrinks', async () => {
    const path = drawbridge.write('cart.txt', 'one\ntwo\nthree\nold\n')
    const edit = mcp.call('fs_edit', { path, old_text: 'old', new_text: 'new' })
    const removed = drawbridge.requests().locator('[data-kind="removed"]')
    await expect(removed).toBeInViewport({ ratio: 0.9 })
    await page.setViewportSize({ width: 760, height: 520 })
    await expect(removed).toBeInViewport({ ratio: 0.9 })
    await drawbridge.answer('Deny')
    await edit
  })

  await test.step('a narrow window can fold the list away, and a new request opens it again', async () => {
    const seen = await ask(drawbridge, mcp, 'echo seen')
    await page.getByRole('button', { name: 'Fold the list' }).click()
    await expect(drawbridge.requests()).toHaveCount(0)
    const fresh = await ask(drawbridge, mcp, 'echo fresh')
    await page.getByRole('button', { name: 'Refuse all 2' }).click()
    await Promise.all([seen.result, fresh.result])
  })
})
