// The part of the x11 package that is used here. It ships no types.
declare module 'x11' {
  /** Returning true marks an error as handled. */
  export type Callback<T> = (error: Error | null | undefined, value: T) => boolean
  type Done = Callback<void>

  export interface Client {
    screenNum: string | number
    seq_num: number
    replies: Record<number, [unpack: (reply: Buffer) => boolean, callback: Callback<boolean>]>
    pack_stream: { put(request: Buffer): void; submit(expectsReply: boolean): void }
    on(event: 'error', listener: (error: Error) => void): void
    require<Name extends keyof Extensions>(name: Name, callback: Callback<Extensions[Name]>): void
    sync(): Promise<void>
    AllocID(): number
    CreateWindow(id: number, parent: number, x: number, y: number, width: number, height: number): void
    InternAtom(onlyIfExists: boolean, name: string, callback: Callback<number>): void
    GetProperty(
      remove: 0,
      window: number,
      name: number,
      type: 0,
      offset: 0,
      words: number,
      callback: Callback<{ type: number; data: Buffer }>,
    ): void
    QueryTree(window: number, callback: Callback<{ parent: number; children: number[] }>): void
    GetGeometry(
      window: number,
      callback: Callback<{ width: number; height: number; borderWidth: number }>,
    ): void
    GetWindowAttributes(
      window: number,
      callback: Callback<{ klass: number; mapState: number; overrideRedirect: number }>,
    ): void
    TranslateCoordinates(
      from: number,
      to: number,
      x: number,
      y: number,
      callback: Callback<{ child: number; destX: number; destY: number }>,
    ): void
    QueryPointer(window: number, callback: Callback<{ rootX: number; rootY: number; keyMask: number }>): void
    GetInputFocus(callback: Callback<{ focus: number }>): void
    SetInputFocus(window: number, revertTo: number): void
    MapWindow(window: number): void
    RaiseWindow(window: number): void
    SendClientMessage(to: number, window: number, type: number, format: 32, data: number[]): void
    GrabServer(): void
    UngrabServer(): void
    GrabKeyboard(
      window: number,
      ownerEvents: 0,
      time: 0,
      pointerMode: 1,
      keyboardMode: 1,
      callback: Callback<number>,
    ): void
    GrabPointer(
      window: number,
      ownerEvents: 0,
      mask: 0,
      pointerMode: 1,
      keyboardMode: 1,
      confineTo: 0,
      cursor: 0,
      time: 0,
      callback: Callback<number>,
    ): void
    GrabKey(
      window: number,
      ownerEvents: 0,
      modifiers: number,
      key: number,
      pointerMode: 1,
      keyboardMode: 1,
      callback: Done,
    ): void
    UngrabKey(window: number, key: number, modifiers: number): void
    GetKeyboardMapping(first: number, count: number, callback: Callback<number[][]>): void
    ChangeKeyboardMapping(first: number, perKey: number, keysyms: number[]): void
    GetModifierMapping(callback: Callback<number[][]>): void
    GetPointerMapping(callback: Callback<number[]>): void
    GetImage(
      format: 2,
      window: number,
      x: number,
      y: number,
      width: number,
      height: number,
      planes: number,
      callback: Callback<{ depth: number; data: Buffer }>,
    ): void
  }

  export interface Extensions {
    xtest: {
      KeyPress: number
      KeyRelease: number
      ButtonPress: number
      ButtonRelease: number
      MotionNotify: number
      FakeInput(type: number, detail: number, time: 0, root: number, x: number, y: number): void
    }
    res: {
      ClientIdMask: { LocalClientPID: number }
      QueryClientIds(
        specs: { client: number; mask: number }[],
        callback: Callback<{ value: number[] }[]>,
      ): void
    }
    xkb: {
      UseCoreKbd: number
      GetState(
        device: number,
        callback: Callback<{
          baseMods: number
          latchedMods: number
          lockedMods: number
          lockedGroup: number
        }>,
      ): void
      LatchLockState(
        device: number,
        affectLocks: number,
        locks: number,
        lockGroup: boolean,
        group: number,
        affectLatches: 0,
        latches: 0,
        latchGroup: false,
        groupLatch: 0,
      ): void
    }
    xinput: { majorOpcode: number }
    shape: {
      Kind: { Bounding: number }
      GetRectangles(
        window: number,
        kind: number,
        callback: Callback<{ rectangles: [number, number, number, number][] }>,
      ): void
    }
  }

  export interface Display {
    client: Client
    screen: { root: number }[]
    min_keycode: number
    max_keycode: number
  }

  export function createClient(options: { display: string; shm: false }, callback: Callback<Display>): Client
}
