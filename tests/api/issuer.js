// An OAuth2 server on oidc-provider, and behind its tokens an MCP server on the official TypeScript SDK.
// It serves on loopback, and prints its port.
import { once } from "node:events";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";
import Provider from "oidc-provider";
import { z } from "zod";

const app = express();
const listener = app.listen(0, "127.0.0.1");
await once(listener, "listening");
const { port } = listener.address();
console.log(port);
console.info = console.warn = () => {};

const client = { grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    { ...client, client_id: "wf", client_secret: "s3cret/+ &x" },
    { ...client, client_id: "shop", client_secret: "shop-secret", token_endpoint_auth_method: "client_secret_post" },
  ],
  features: { clientCredentials: { enabled: true }, introspection: { enabled: true } },
});

const verifier = {
  async verifyAccessToken(token) {
    const found = await provider.ClientCredentials.find(token);
    if (!found) throw new InvalidTokenError("unknown token");
    return { token, clientId: found.clientId, scopes: [], expiresAt: found.exp };
  },
};

let payments = 0;
app.post("/mcp", requireBearerAuth({ verifier }), express.json(), async (request, response) => {
  const server = new McpServer({ name: "bank", version: "1" });
  const say = (text) => ({ content: [{ type: "text", text }] });
  server.registerTool("pay", { inputSchema: { amount: z.number() } }, ({ amount }) => say(`${++payments}: ${amount}`));
  server.registerTool("revoke", {}, async () => {
    await (await provider.ClientCredentials.find(request.auth.token)).destroy();
    return say("revoked");
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.all("/mcp", (_, response) => response.sendStatus(405));
app.use(provider.callback());
