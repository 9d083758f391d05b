import { readFile } from "node:fs/promises";
import { SocketAddress } from "node:net";

/** A row of Linux's table of sockets, in the state CLOSE_WAIT (08): the other end has closed, and ours has not. */
const CLOSED_BY_PEER = /^ *\d+: [0-9A-F]+:([0-9A-F]{4}) ([0-9A-F]+):([0-9A-F]{4}) 08 /gm;

/**
 * The clients that have closed their connections to a port, as workerd names them: `10.0.0.7:51234`, `[::1]:51234`.
 * Only Linux has the table, so elsewhere there are none.
 *
 * A relay in front of workerd would see each close itself, but would add about a quarter to the CPU of every stream.
 */
export async function departedClients(port: number, isIPv6: boolean): Promise<string[]> {
  return closedPeers(await readFile(`/proc/net/tcp${isIPv6 ? "6" : ""}`, "latin1").catch(() => ""), port);
}

export function closedPeers(table: string, port: number): string[] {
  return [...table.matchAll(CLOSED_BY_PEER)]
    .filter(([, localPort = ""]) => Number.parseInt(localPort, 16) === port)
    .map(([, , address = "", peerPort = ""]) => `${readAddress(address)}:${Number.parseInt(peerPort, 16)}`);
}

/** The table prints an address as little-endian words, so 127.0.0.1 is `0100007F`. */
function readAddress(hex: string): string {
  const bytes = Buffer.from(hex, "hex").swap32();
  if (bytes.length === 4) return bytes.join(".");
  const address = bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:");
  return `[${new SocketAddress({ address, family: "ipv6" }).address}]`;
}
