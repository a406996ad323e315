export interface SiteAction {
  kind: 'site'
  url: string
}
