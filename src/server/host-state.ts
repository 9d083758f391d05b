import type { SettingName } from "../config/settings.ts";

/** What `serve` tells its Worker. */
export interface HostState {
  /** Grows with each change. */
  version: number;
  settings: Partial<Record<SettingName, string>>;
  /** As `ServeHost` has them. */
  isOpenToLocal: boolean;
  isDemo: boolean;
  /** While it drains, open replies go on and no new one begins. Once the time for that is up, every reply must end. */
  phase: "serving" | "draining" | "stopping";
}

/** What the Worker tells `serve` when it is asked for metrics. */
export interface Gauges {
  openRequests: number;
  origins: { name: string; isUp: boolean; openRequests: number }[];
}
