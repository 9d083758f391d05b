// Has real clients do jobs of several steps through the proxy, with the set-ups that docs/clients.md gives.
// The origin is scripted, and all runs on loopback. Needs python3, and a registry the first time.
//   npm run check:clients [-- WORD…]    Words choose the jobs whose names hold them.
import { CLAUDE_CODE } from "./claude-code.mjs";
import { OPENCODE } from "./opencode.mjs";
import { PYTHON } from "./python.mjs";
import { runChecks } from "./rig.mjs";

await runChecks([...CLAUDE_CODE, ...OPENCODE, ...PYTHON], process.argv.slice(2));
