// Asks for a refund with the official SDK's client, and prints what it saw.
// Usage: client.js URL TOKEN, or client.js COMMAND...

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [target, ...rest] = process.argv.slice(2);

function connection() {
  if (!target.startsWith("http://")) return new StdioClientTransport({ command: target, args: rest });
  const requestInit = { headers: { Authorization: `Bearer ${rest[0]}` } };
  return new StreamableHTTPClientTransport(new URL(target), { requestInit });
}

for (const answer of [null, { action: "decline" }, { action: "accept", content: { confirm: true } }]) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: answer ? { elicitation: {} } : {} });
  const asked = [];
  if (answer) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      asked.push(params.message);
      return answer;
    });
  }
  const transport = connection();
  let version;
  const setVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (agreed) => {
    version = agreed;
    setVersion?.(agreed);
  };
  await client.connect(transport);
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  const { tools } = await client.listTools();
  const { wf_session } = await call("refund", { order_id: "W1000001", reason: "damaged" });
  const { status, ended } = await call("wf-continue", { wf_session, values: { email: "ana@example.com" } });
  console.log(JSON.stringify({ version, tools: tools.length, asked, status, outcome: ended?.[0].outcome ?? null }));
  await client.close();
}
