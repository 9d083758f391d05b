import type { SettingName } from "../config/settings.ts";

/** What `serve` tells its Worker. */
export interface HostState {
  /** Grows with each change. */
  version: number;
  settings: Partial<Record<SettingName, string>>;
  /** As `ServeHost` has them. */
  isOpenToLocal: boolean;
  isDemo: boolean;
  /** The time to drain is up, so every reply must end now. */
  isStopping: boolean;
}
