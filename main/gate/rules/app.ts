export interface AppAction {
  kind: 'app'
  executable: string
}
