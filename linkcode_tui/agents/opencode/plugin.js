// See rules.py for what this is part of.
import { createInterface } from "node:readline";

const MARKER = "true LinkCode";
const BUILT_IN = new Set(
  `apply_patch bash edit glob grep invalid lsp question read skill task todowrite webfetch
   websearch write`.split(/\s+/),
);

// OpenCode never asks about a tool from a plugin or a tools folder. A plugin cannot make it ask,
// so the question goes to LinkCode on standard output, and the reply comes on standard input.
const waiting = new Map();
let replies;

async function askLinkCode({ tool, sessionID, callID }, args) {
  replies ??= createInterface({ input: process.stdin }).on("line", (line) => {
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
    waiting.delete(reply.id);
  });
  const id = crypto.randomUUID();
  const asked = { id, sessionID, permission: tool, patterns: ["*"], metadata: args, tool: { callID } };
  const { reply, message } = await new Promise((resolve) => {
    waiting.set(id, resolve);
    process.stdout.write(`\n${JSON.stringify({ linkcode: asked })}\n`);
  });
  if (reply !== "once") throw new Error(`The user rejected permission. ${message}`);
}

export const LinkCode = async () => ({
  config: async (config) => {
    // An agent's own rules come after the general ones, and the last match wins.
    for (const { permission } of Object.values(config.agent ?? {})) {
      for (const [tool, wildcard] of [["bash", "bas?"], ["edit", "edi?"]]) {
        const own = permission?.[tool] ?? permission?.["*"];
        if (own && own !== "deny") permission[wildcard] = "ask";
      }
    }
    config.permission[MARKER] = "deny";
  },

  "tool.execute.before": async (call, { args }) => {
    if (!BUILT_IN.has(call.tool)) await askLinkCode(call, args);
    // OpenCode asks once for each program in a command line, and so not at all for one that has
    // none. A redirection or an expansion can do harm without one, so such a line is given one.
    if (call.tool === "bash" && /[<>$`([]/.test(args.command)) {
      args.command = `${MARKER}; ${args.command}`;
    }
  },
});
