// Runs inside Pi. It makes Pi ask about every tool call, and tells sidecall how each reply of the model has ended.

import { readFileSync, writeFileSync } from "node:fs";
import { VERSION } from "@earendil-works/pi-coding-agent";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} ExtensionAPI */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} ExtensionContext */
/** @typedef {import("@earendil-works/pi-coding-agent").ToolCallEvent} ToolCallEvent */
/** @typedef {{command?: string, env?: Record<string, string>, headers?: Record<string, string>}} Server */

/** ACP's kind for each of Pi's own tools. */
const KINDS = new Map([
  ["bash", "execute"],
  ["edit", "edit"],
  ["write", "edit"],
  ...["read", "grep", "find", "ls"].map((name) => /** @type {const} */ ([name, "read"])),
]);

/** @param {ExtensionAPI} pi */
export default function (pi) {
  /** @type {Record<string, Server>} */
  const servers = JSON.parse(readFileSync(new URL("servers.json", import.meta.url), "utf8"));
  for (const [name, { env, headers, ...server }] of Object.entries(servers)) {
    const values = server.command ? { env: literal(env) } : { headers: literal(headers) };
    pi.registerMcpServer(name, { ...server, ...values, exposure: "direct" });
  }

  pi.on("tool_call", async (call, ctx) => {
    const isAllowed = await ctx.ui.confirm("sidecall", JSON.stringify(describe(call, Object.keys(servers))));
    return isAllowed ? undefined : { block: true, reason: "The call was denied." };
  });
  pi.on("message_start", ({ message }, ctx) => {
    if (message.role === "assistant") report(ctx, { began: true });
  });
  pi.on("message_end", ({ message: { role, stopReason, errorMessage, usage } }, ctx) => {
    if (role === "assistant") report(ctx, { stopReason, errorMessage, usage });
  });
  pi.on("session_compact", ({ compactionEntry }, ctx) => report(ctx, { usage: compactionEntry.usage }));

  // pi-acp passes nothing on this early, so the proof that this extension is loaded goes through a file.
  pi.on("session_start", (_event, ctx) => {
    const proof = { version: VERSION, conversation: ctx.sessionManager.getSessionId() };
    writeFileSync(new URL("loaded.json", import.meta.url), JSON.stringify(proof));
  });
}

/**
 * The call as sidecall's rules must see it.
 * @param {ToolCallEvent} call
 * @param {string[]} servers The names in `--mcp-config`.
 */
function describe({ toolCallId: id, toolName: name, input }, servers) {
  const kind = KINDS.get(name) ?? "other";
  if (kind === "edit" || kind === "read") {
    // This is how Pi itself reads a path.
    const path = String(input.path ?? ".").replace(/^@/, "").replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ");
    return { id, name, kind, input: { ...input, path } };
  }
  const prefix = (/** @type {string} */ server) => `mcp__${server.replaceAll("-", "_")}__`;
  const [server] = servers.filter((it) => name.startsWith(prefix(it))).sort((a, b) => b.length - a.length);
  return { id, name, kind, input, mcp: server && `${server}/${name.slice(prefix(server).length)}` };
}

/**
 * pi-acp sends a notification's text as part of the answer, and its level in `_meta`, where no model can write.
 * @param {ExtensionContext} ctx
 * @param {object} facts
 */
function report(ctx, facts) {
  ctx.ui.notify("", /** @type {any} */ (JSON.stringify(facts)));
}

/**
 * Pi would expand a variable after `$`, and run a value that starts with `!`.
 * @param {Record<string, string>} [values]
 */
function literal(values = {}) {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.replace(/[$!]/g, "$$$&")]));
}
