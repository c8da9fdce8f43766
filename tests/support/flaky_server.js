// @ts-check
// An HTTP server on loopback that fails on request: node flaky_server.js PORT_FILE LOG_FILE [CERTIFICATE KEY]
//
// The body of a request is a row. Its `answers`, if it has any, say what to do the first time that its Idempotency-Key
// is seen, the second time, and so on; after that the answer is 204. Each is a status, "reset", "hang", or "wait" for a
// 429 with Retry-After: 1. A row with `echo` gets its Authorization back as the body of the answer.
//
// Each request is appended to LOG_FILE as a line of JSON. The port is in PORT_FILE once the server listens.
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { text } = require("node:stream/consumers");

const [portFile, logFile, certificate, key] = process.argv.slice(2);
/** @type {Map<unknown, number>} */
const tries = new Map();

/**
 * @param {http.IncomingMessage} request
 * @param {http.ServerResponse} response
 */
async function serve(request, response) {
    const { method, url, headers, socket } = request;
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const row = JSON.parse(body);
    const rowKey = headers["idempotency-key"];
    const earlier = tries.get(rowKey) ?? 0;
    tries.set(rowKey, earlier + 1);
    const answer = row.answers?.[earlier] ?? 204;
    const entry = { at: Date.now(), connection: socket.remotePort, method, url, headers, key: rowKey, body, answer };
    fs.appendFileSync(logFile, `${JSON.stringify(entry)}\n`);
    if (answer === "reset") {
        socket.resetAndDestroy();
    } else if (answer === "wait") {
        response.writeHead(429, { "Retry-After": "1" }).end();
    } else if (answer !== "hang") {
        response.writeHead(answer, { Location: "/elsewhere" }).end(row.echo ? headers.authorization : "no\u001b\n");
    }
}

const server = certificate
    ? https.createServer({ cert: fs.readFileSync(certificate), key: fs.readFileSync(key) }, serve)
    : http.createServer(serve);

server.listen(0, "127.0.0.1", () => {
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    fs.writeFileSync(portFile, `${port}\n`);
});
