import { expect, test } from "vitest";
import { closedPeers } from "../../../src/cli/service/departed-clients.ts";

const row = (local, peer, state) => `  12: ${local} ${peer} ${state} 00000000:00000001 00:00000000 00000000 0 0 1 1\n`;

test("only peers that have closed, and only on our port, are named as workerd names them", () => {
  const table = [
    row("0100007F:2253", "0700000A:C822", "08"),
    row("0100007F:2253", "0700000A:C823", "01"),
    row("0100007F:1F40", "0700000A:C824", "08"),
    row(`${"0".repeat(32)}:2253`, "00000000000000000000000001000000:C825", "08"),
    row(`${"0".repeat(32)}:2253`, "0000000000000000FFFF00000700000A:C826", "08"),
  ];
  expect(closedPeers(table.join(""), 8787)).toEqual(["10.0.0.7:51234", "[::1]:51237", "[::ffff:10.0.0.7]:51238"]);
});
