// sidecall's plugin for OpenCode and Kilo. It makes them ask before they act, and reports what their ACP leaves out.
// It runs in the process that speaks ACP, so its notifications keep their order among the frames on stdout.

/** @typedef {string | Record<string, string | null> | null} Rule An action, or an action for each pattern. */
/** @typedef {Record<string, Rule>} Rules By tool. The last rule that fits decides. */

/** What only looks at the project or keeps notes, and so needs no approval. */
const HARMLESS = {
  read: { "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" },
  glob: "allow",
  grep: "allow",
  todowrite: "allow",
};
/** These wait for an answer that ACP never asks for, as does every request of a subagent. */
const HANGING = { task: "deny", question: "deny", suggest: "deny", plan_enter: "deny", plan_exit: "deny" };
/** The key of the rule that sidecall sets in case this plugin has no effect. */
const FALLBACK = "**";
/** sidecall's variables for this process. A command gets none, or an agent that it starts would load this plugin. */
const PRIVATE = ["OPENCODE", "KILO"].flatMap((prefix) => [`${prefix}_CONFIG_CONTENT`, `${prefix}_SERVER_PASSWORD`]);

/** @param {string} name @param {object} params */
function notify(name, params) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method: `_sidecall/${name}`, params })}\n`);
}

/** @param {Rule} rule @returns {Rule} */
function asking(rule) {
  if (rule === null || typeof rule === "string") return rule === "allow" ? "ask" : rule;
  return Object.fromEntries(Object.entries(rule).map(([pattern, action]) => [pattern, asking(action)]));
}

/**
 * Joins three sets of rules in order. What the `configured` ones allow is asked about, and what they deny stays denied.
 * @param {Rules} first @param {Rules | undefined} configured @param {Rules} last @returns {Rules}
 */
function joined(first, configured, last) {
  const kept = Object.entries(configured ?? {})
    .filter(([tool, rule]) => tool !== FALLBACK && !(tool === "*" && rule === "allow"))
    .map(([tool, rule]) => [tool, Object.hasOwn(HARMLESS, tool) ? rule : asking(rule)]);
  const rules = { ...first };
  for (const [tool, rule] of [...kept, ...Object.entries(last)]) {
    const earlier = typeof rules[tool] === "string" ? { "*": rules[tool] } : rules[tool];
    delete rules[tool];
    rules[tool] = typeof rule === "string" ? rule : { ...earlier, ...rule };
  }
  return rules;
}

export default async function sidecall() {
  /** The shell calls that have been asked about and have not yet started. @type {Set<string>} */
  const asked = new Set();
  /** The latest refused request. A retry is announced without its status. @type {Response | undefined} */
  let refused;
  globalThis.fetch = new Proxy(globalThis.fetch, {
    async apply(fetch, self, args) {
      const response = await Reflect.apply(fetch, self, args);
      if (response.status >= 400) refused = response;
      return response;
    },
  });

  return {
    async config(config) {
      config.permission = joined({ "*": "ask", ...HARMLESS }, config.permission, {});
      for (const [name, agent] of Object.entries(config.agent)) {
        agent.permission = joined({}, agent.permission, name === "plan" ? { ...HANGING, edit: "deny" } : HANGING);
      }
      notify("loaded", { servers: Object.keys(config.mcp ?? {}) });
    },

    async "shell.env"({ callID }, { env }) {
      for (const name of PRIVATE) env[name] = undefined;
      // OpenCode asks about the commands that it finds in a line, so it would run a bare `> file` unasked. Kilo's plan
      // mode would run the commands on its own list, and no rule makes it ask about those without allowing all others.
      if (callID && !asked.delete(callID)) {
        const hint = "For a bare redirection, write `true > file`. In plan mode, use the other tools.";
        throw new Error(`There is a rule which prevents you from running this line unasked. ${hint}`);
      }
    },

    async event({ event: { type, properties } }) {
      const { sessionID: sessionId, info, part, status, error } = properties ?? {};
      if (type === "permission.asked" && properties.permission === "bash") {
        asked.add(properties.tool?.callID);
      } else if (type === "message.part.updated" && part.type === "step-finish") {
        notify("step", { sessionId: part.sessionID, reason: part.reason, tokens: part.tokens, cost: part.cost });
      } else if (type === "message.updated" && info.summary === true) {
        notify("summary", { sessionId: info.sessionID, messageId: info.id });
      } else if (type === "session.status" && status.type === "offline") {
        notify("offline", { sessionId, message: status.message });
      } else if (type === "session.error") {
        notify("error", { sessionId, status: error?.data?.statusCode });
      } else if (type === "session.status" && status.type === "retry") {
        const isTold = ["retry-after", "retry-after-ms"].some((name) => refused?.headers.has(name));
        const waitMs = Math.max(0, Math.round(status.next - Date.now()));
        notify("retry", { sessionId, status: refused?.status, message: status.message, waitMs, isTold });
        refused = undefined;
      }
    },
  };
}
