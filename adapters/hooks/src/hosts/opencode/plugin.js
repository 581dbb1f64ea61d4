// Written by `remit install opencode`, which replaces it. Remove it with `remit install opencode --undo`.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { stat } from "node:fs/promises";
import { homedir } from "node:os";
import path from "node:path";

const COMMAND = [];
const TIMEOUT_SECONDS = 0;
const LOCK = "";
// What opencode takes for the name of a file to attach.
const MENTION = /(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)/g;
// These only look like an MCP server's tools.
const OWN_TOOLS = [];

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

// opencode reads each file that a sub-agent's prompt mentions, with no event. A policy finds them in `files`.
async function withFiles(args, worktree) {
  const names = new Set(Array.from(String(args.prompt).matchAll(MENTION), ([, name]) => name));
  const files = [];
  for (const name of names) {
    const file = name.startsWith("~/") ? path.join(homedir(), name.slice(2)) : path.resolve(worktree, name);
    // A folder is only listed, and a word that names nothing is just a word.
    if (await stat(file).then((found) => !found.isDirectory(), () => false)) files.push(file);
  }
  return files.length ? { ...args, files } : args;
}

// `SERVER_TOOL` does not show where the server's name ends. It is kept if it could be either of two servers' tools.
function toolName(tool, servers) {
  const owners = servers.map((name) => name.replace(/[^\w-]/g, "_")).filter((name) => tool.startsWith(`${name}_`));
  if (owners.length !== 1 || OWN_TOOLS.includes(tool)) return tool;
  return `mcp__${owners[0]}__${tool.slice(owners[0].length + 1)}`;
}

export const Remit = async ({ client, directory, worktree }) => {
  const sessions = new Map();
  let settings = {};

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
      settings = config;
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
      const name = toolName(tool, Object.keys(settings.mcp ?? {}));
      const shown = tool === "task" ? await withFiles(args ?? {}, worktree) : (args ?? {});
      await hook({ ...session.fields, event: "call", call, tool: name, args: shown }, session.turn.signal);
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
