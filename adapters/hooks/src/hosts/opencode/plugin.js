// Written by `remit install opencode`, which replaces it. Remove it with `remit install opencode --undo`.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";

const COMMAND = [];
const TIMEOUT_SECONDS = 0;
const LOCK = "";

// Only a hook that ends with code 0 lets the work go on. The model reads the error's message.
function hook(event, signal) {
  return new Promise((resolve, reject) => {
    const [program, ...words] = COMMAND;
    const options = { stdio: ["pipe", "ignore", "pipe"], timeout: TIMEOUT_SECONDS * 1000, killSignal: "SIGKILL", signal };
    const child = spawn(program, words, options);
    const fail = (cause) => reject(new Error(`Remit's hook failed (${cause}). Tell the user to run \`remit doctor\`.`));
    let reason = "";
    child.on("error", (error) => fail(error.message));
    child.on("close", (code, killer) => {
      if (code === 0) resolve();
      else if (reason.trim()) reject(new Error(reason.trim()));
      else fail(killer ?? `exit code ${code}`);
    });
    child.stderr.setEncoding("utf8").on("data", (text) => (reason += text));
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
}

export const Remit = async ({ client, directory }) => {
  const sessions = new Map();

  // A fork stays in its original's session. It has copies of that one's prompts, each of which is marked with it.
  async function originOf({ id, parentID }) {
    if (parentID) return (await sessionOf(parentID)).fields.origin;
    const { data } = await client.session.messages({ path: { id }, throwOnError: true });
    const parts = data.filter(({ info }) => info.role === "user").flatMap(({ parts }) => parts);
    return parts.find((part) => part.metadata?.remit)?.metadata.remit.origin ?? id;
  }

  // opencode is asked for the parent, since a resumed sub-agent has no event that names it.
  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      const fields = { session: id, origin: await originOf(data), parent: data.parentID, agent: data.agent, directory };
      if (!sessions.has(id)) sessions.set(id, { fields, calls: new Map(), turn: new AbortController() });
    }
    return sessions.get(id);
  }

  // What has happened cannot be stopped. A later hook reports a call that this one could not.
  const record = (session, event) => hook({ ...session.fields, ...event }).catch(() => {});

  async function end(sessionID, callID, event) {
    const session = sessions.get(sessionID);
    const call = session?.calls.get(callID);
    if (!call) return;
    session.calls.delete(callID);
    await record(session, { ...event, call });
  }

  return {
    // This permission denies every tool, so that none runs if the plugin is skipped.
    config: async (config) => {
      delete config.permission?.[LOCK];
    },

    // A command's template may take in files and a shell's output, which are not the user's words.
    "command.execute.before": async ({ sessionID, command, arguments: words }) => {
      (await sessionOf(sessionID)).typed = `/${command} ${words}`;
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      const session = await sessionOf(sessionID);
      const texts = parts.filter((part) => part.type === "text");
      for (const part of texts) part.metadata = { ...part.metadata, remit: { origin: session.fields.origin } };
      const text = session.typed ?? texts.flatMap((part) => (part.synthetic ? [] : [part.text])).join("\n");
      session.typed = undefined;
      await hook({ ...session.fields, event: "prompt", text });
    },

    "tool.execute.before": async ({ sessionID, callID, tool }, { args }) => {
      const session = await sessionOf(sessionID);
      // The model's provider chooses `callID`, and some use the same one in every turn.
      const call = randomUUID();
      await hook({ ...session.fields, event: "call", call, tool, args: args ?? {} }, session.turn.signal);
      session.calls.set(callID, call);
    },

    // An MCP server's result comes as the server gave it.
    "tool.execute.after": ({ sessionID, callID }, result) =>
      end(sessionID, callID, { event: "result", result: result?.content ? result : result?.output }),

    event: async ({ event: { type, properties } }) => {
      const part = properties?.part;
      if (type === "message.part.updated" && part?.state?.status === "error") {
        await end(part.sessionID, part.callID, { event: "error", result: part.state.error });
      } else if (type === "session.idle" && sessions.has(properties.sessionID)) {
        const session = sessions.get(properties.sessionID);
        // A call that is still held was interrupted, and must not run after a late approval.
        session.turn.abort();
        session.turn = new AbortController();
        await record(session, { event: "idle" });
      }
    },
  };
};
