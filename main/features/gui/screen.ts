/** What the GUI tools need of Electron. */
export interface Screen {
  /** Shows the text above every window, and settles once it is there. It takes neither focus nor clicks. */
  showIndicator(text: string): Promise<void>
  hideIndicator(): void
}
