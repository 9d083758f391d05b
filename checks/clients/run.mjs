// Has real clients do jobs of several steps through the proxy, with the set-ups that docs/clients.md gives.
// The origin is scripted, and all runs on loopback. Needs python3, and a registry the first time.
//   npm run check:clients [-- WORD…]    Words choose the jobs whose names hold them.
import { CLAUDE_CODE } from "./claude-code.mjs";
import { CLINE } from "./cline.mjs";
import { OPENCODE } from "./opencode.mjs";
import { PI } from "./pi.mjs";
import { PYTHON } from "./python.mjs";
import { QWEN_CODE } from "./qwen-code.mjs";
import { runChecks } from "./rig.mjs";

await runChecks([...CLAUDE_CODE, ...OPENCODE, ...PI, ...QWEN_CODE, ...CLINE, ...PYTHON], process.argv.slice(2));
