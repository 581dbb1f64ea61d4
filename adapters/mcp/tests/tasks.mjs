// Usage: tasks.mjs CALLS COMMAND... Makes each call as a task, and prints how each stream ended.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [calls, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
const endings = [];
for (const [name, args] of JSON.parse(calls)) {
  for await (const message of client.experimental.tasks.callToolStream({ name, arguments: args }, undefined, { task: {} })) {
    if (message.type === "result") endings.push([Boolean(message.result.isError), message.result.content[0].text]);
    if (message.type === "error") endings.push([null, message.error.message]);
  }
}
await client.close();
console.log(JSON.stringify(endings));
