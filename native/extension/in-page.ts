// Functions that run inside a page, on one element. Each is sent as text, so none can call another.

export function isPasswordField(this: Element): boolean {
  if (!(this instanceof HTMLInputElement)) return false
  return (
    this.type === 'password' ||
    /password|passwd|passphrase/i.test(`${this.autocomplete} ${this.name} ${this.id}`) ||
    getComputedStyle(this).getPropertyValue('-webkit-text-security') !== 'none'
  )
}

export function isInPage(this: Node): boolean {
  return this.isConnected
}

export function hasFocus(this: Element): boolean {
  return (this.getRootNode() as Document | ShadowRoot).activeElement === this
}

/** Whether a click on `hit` is a click on this element. */
export function takesClickOn(this: Element, hit: Node): boolean {
  // A pseudo-element is no node, and names the one that it belongs to.
  let node: Node | null = hit instanceof Node ? hit : (hit as { element: Node }).element
  if (node instanceof Element && node.matches('iframe, frame, object, embed, fencedframe')) return false
  while (node && node !== this && !(node instanceof HTMLLabelElement && node.control === this))
    node = (node as Element).assignedSlot ?? node.parentNode ?? (node as ShadowRoot).host ?? null
  return node !== null
}

export function holdsNoFrame(this: Element, hit: Node): boolean {
  return !(hit instanceof Element && hit.matches('iframe, frame, object, embed, fencedframe'))
}

export function clearSelection(): void {
  getSelection()?.removeAllRanges()
}

/** The first visible element that has exactly this text of its own. */
export function elementShowing(text: string): Element | undefined {
  const texts = document.createTreeWalker(document, NodeFilter.SHOW_TEXT)
  for (let node = texts.nextNode(); node; node = texts.nextNode()) {
    const isSame = node.nodeValue?.replace(/\s+/g, ' ').trim() === text.trim()
    if (isSame && node.parentElement?.checkVisibility()) return node.parentElement
  }
  return undefined
}

export function opensNewTab(this: Element): boolean {
  return this.closest('a[href]')?.getAttribute('target') === '_blank'
}

export function linkOf(this: Element): string {
  return this instanceof HTMLAnchorElement && !this.getAttribute('href')?.startsWith('#') ? this.href : ''
}

export function downloadFrom(url: string): void {
  Object.assign(document.createElement('a'), { href: url, download: '' }).click()
}

/** Sets a value that cannot be typed, or selects a field's text for typing over. Otherwise says why not. */
export function beginFill(this: HTMLElement, text: string): 'set' | 'type' | { refusal: string } {
  if (this.matches(':disabled, [readonly]')) return { refusal: 'it is disabled or read-only' }
  const announce = (): 'set' => {
    for (const type of ['input', 'change'])
      this.dispatchEvent(new Event(type, { bubbles: true, composed: true }))
    return 'set'
  }
  if (this instanceof HTMLSelectElement) {
    const options = [...this.options].filter((option) => !option.disabled)
    // Pages indent and join labels with no-break spaces, which a snapshot trims or shows like plain ones.
    const plain = (words: string): string => words.replace(/\s+/g, ' ').trim()
    const option =
      options.find(({ label }) => label === text) ??
      options.find(({ value }) => value === text) ??
      options.find(({ label }) => plain(label) === plain(text))
    if (!option) return { refusal: 'it has no such option' }
    option.selected = true
    return announce()
  }
  if (this instanceof HTMLInputElement) {
    if (/^(checkbox|radio|file|button|submit|reset|image)$/.test(this.type))
      return { refusal: `it is of type ${this.type}, which takes a click or an upload` }
    const example = {
      date: '2030-12-31',
      'datetime-local': '2030-12-31T23:59',
      month: '2030-12',
      week: '2030-W52',
      time: '23:59',
      color: '#ff8800',
      range: this.value,
    }[this.type]
    if (example !== undefined) {
      const before = this.value
      this.value = text
      if (this.value.toLowerCase() === text.toLowerCase()) return announce()
      this.value = before
      return { refusal: `that is no value for a field of type ${this.type}, which takes one like ${example}` }
    }
  }
  const isField = this instanceof HTMLInputElement || this instanceof HTMLTextAreaElement
  if (!isField && !this.isContentEditable) return { refusal: 'it takes no text' }
  this.focus()
  if (isField) this.select()
  else getSelection()?.selectAllChildren(this)
  return 'type'
}

export function isFileInput(this: Element): boolean {
  return this instanceof HTMLInputElement && this.type === 'file'
}

export function giveFile(this: HTMLInputElement, name: string, type: string, chunks: string[]): void {
  const parts = chunks.map((chunk) => {
    const text = atob(chunk)
    return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index))
  })
  const transfer = new DataTransfer()
  for (const earlier of this.multiple ? (this.files ?? []) : []) transfer.items.add(earlier)
  transfer.items.add(new File(parts, name, { type }))
  this.files = transfer.files
  for (const event of ['input', 'change'])
    this.dispatchEvent(new Event(event, { bubbles: true, composed: true }))
}

/** Gives the style attribute as it was. */
export function conceal(this: HTMLElement): string {
  const before = this.style.cssText
  this.style.setProperty('transition', 'none', 'important')
  this.style.setProperty('opacity', '0', 'important')
  return before
}

export function restoreStyle(this: HTMLElement, before: string): void {
  this.style.cssText = before
}
