/** A WebSocket, with the two things that only some platforms can do. */
export interface PlatformSocket {
  readonly webSocket: {
    readonly bufferedAmount: number;
    send(text: string): void;
    close(code?: number): void;
  };
  /** Closes it without waiting for the other end. */
  terminate(): void;
  keepProcessAlive(isNeeded: boolean): void;
}
