// OpenCode asks once for each program in a command line, and so not at all for one that has none,
// such as `> file`. A redirection is therefore given a program: see MARKER in rules.py.
export const LinkCode = async () => ({
  "tool.execute.before": async (call, { args }) => {
    if (call.tool === "bash" && args.command.includes(">")) {
      args.command = `true LinkCode; ${args.command}`;
    }
  },
});
