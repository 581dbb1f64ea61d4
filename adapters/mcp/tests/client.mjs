// Usage: client.mjs PACKAGE CALLS COMMAND... Prints the tools that it is shown, and whether each call was an error.
const [name, calls, command, ...args] = process.argv.slice(2);
const [main, stdio] = name === "sdk" ? ["sdk/client/index.js", "sdk/client/stdio.js"] : ["client", "client/stdio"];
const { Client } = await import(`@modelcontextprotocol/${main}`);
const { StdioClientTransport } = await import(`@modelcontextprotocol/${stdio}`);

const client = new Client({ name: "test", version: "1" }, name === "sdk" ? {} : { versionNegotiation: { mode: "auto" } });
await client.connect(new StdioClientTransport({ command, args }));
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const errors = [];
for (const [name, args] of JSON.parse(calls)) {
  errors.push(Boolean((await client.callTool({ name, arguments: args })).isError));
}
await client.close();
console.log(JSON.stringify([tools, errors]));
