export const LOG_LEVELS = ["info", "warn", "error", "silent"] as const;
export const LOG_FORMATS = ["auto", "json", "pretty"] as const;

export interface LogSettings {
  readonly logLevel: (typeof LOG_LEVELS)[number];
  readonly logFormat: (typeof LOG_FORMATS)[number];
}

export const DEFAULT_LOG_SETTINGS: LogSettings = { logLevel: "info", logFormat: "auto" };
