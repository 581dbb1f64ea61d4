// Usage: roots.mjs ROOTS COMMAND... ROOTS is a list of lists of folders, which become the client's roots in turn.
// Prints what `notes.txt` reads as under each, or null if the call was an error.
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [turns, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { roots: { listChanged: true } } });
const read = [];
for (const folders of JSON.parse(turns)) {
  const asked = new Promise((resolve) => {
    client.setRequestHandler(ListRootsRequestSchema, () => {
      setImmediate(resolve);
      return { roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href })) };
    });
  });
  await (read.length ? client.sendRootsListChanged() : client.connect(new StdioClientTransport({ command, args })));
  await asked;
  await client.callTool({ name: "list_allowed_directories", arguments: {} });
  const result = await client.callTool({ name: "read_text_file", arguments: { path: "notes.txt" } });
  read.push(result.isError ? null : result.content[0].text);
}
await client.close();
console.log(JSON.stringify(read));
