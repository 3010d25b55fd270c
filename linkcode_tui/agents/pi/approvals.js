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

  // LinkCode sends no prompt unless this status is set, which proves that the handler above is.
  pi.on("session_start", (_, context) => {
    context.ui.setStatus("linkcode", JSON.stringify(setup(pi.getSettings(), context)));
  });
  pi.on("session_shutdown", (_, context) => context.ui.setStatus("linkcode", undefined));
}

// What Pi knows of its configuration, and has no command to tell.
function setup(settings, context) {
  const { modelRegistry } = context;
  const available = modelRegistry.getAvailable();
  const { provider, id } = meant(settings, context);
  const isMeant = (model) => (!provider || model.provider === provider) && (!id || model.id === id);
  const payer = (model) => (modelRegistry.isUsingOAuth(model) ? `${model.provider} login` : "API key");
  return {
    error: modelRegistry.getError(),
    missing: available.some(isMeant) ? "" : [provider, id].filter(Boolean).join("/"),
    lacksKey: modelRegistry.getAll().some(isMeant),
    payers: Object.fromEntries(available.map((model) => [model.provider, payer(model)])),
  };
}

// The model that the user asked for, by the order in which Pi chooses one.
function meant(settings, { model, scopedModels, sessionManager }) {
  if (model && process.argv.some((word) => /^--model(=|$)/.test(word))) return model;
  const last = lastUsed(sessionManager.getBranch());
  if (last) return last;
  if (model && scopedModels?.length) return model;
  return { provider: settings.defaultProvider, id: settings.defaultModel };
}

// A conversation that has begun goes on with its own model, and not with the default.
function lastUsed(entries) {
  if (!entries.some((entry) => entry.message?.role === "user")) return undefined;
  const last = entries.findLast((it) => it.type === "model_change" || it.message?.role === "assistant");
  return last && { provider: (last.message ?? last).provider, id: last.message?.model ?? last.modelId };
}
