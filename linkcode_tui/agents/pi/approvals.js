// Pi has no approvals of its own. This puts each tool call to LinkCode as a dialog.
// It also gives Pi the tools with which an agent manages its own thread.
export default function (pi) {
  const [command, ...args] = JSON.parse(process.env.LINKCODE_TOOLS);
  pi.registerMcpServer("linkcode", { command, args, exposure: "direct" });

  pi.on("tool_call", async (event, context) => {
    const call = { id: event.toolCallId, name: event.toolName, arguments: event.input };
    // Without the signal, an abort would wait for the dialog.
    const reply = await context.ui.input(`linkcode ${JSON.stringify(call)}`, "", {
      signal: context.signal,
    });
    if (reply !== "allow") return { block: true, reason: reply || "The call was cancelled." };
  });
}
