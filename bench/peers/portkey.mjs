// Portkey's gateway, unchanged, but on loopback: it has no flag for the address, and would listen on all of them.
import { Server } from "node:http";

const { listen } = Server.prototype;
Server.prototype.listen = function listenOnLoopback(port) {
  return listen.call(this, port, "127.0.0.1", () => process.send("listening"));
};
process.once("disconnect", () => process.exit());

await import("@portkey-ai/gateway/build/start-server.js");
