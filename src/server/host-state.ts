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
  /** What `serve` alone knows, to open the request that keeps workerd running while it drains. */
  holdKey: string;
}

/** What the Worker tells `serve` when it is asked for metrics. */
export interface Gauges {
  openRequests: number;
  origins: { name: string; isUp: boolean; openRequests: number }[];
}
