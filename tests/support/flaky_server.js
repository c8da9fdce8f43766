// @ts-check
// An HTTP server on loopback that fails now and then: node flaky_server.js PORT_FILE LOG_FILE
//
// Of every five requests it refuses one and hangs up on another, and it always refuses a body that says "poison". The
// bodies that it accepts are appended to LOG_FILE. Its port is in PORT_FILE once it listens.
"use strict";

const fs = require("node:fs");
const http = require("node:http");
const { text } = require("node:stream/consumers");

const [portFile, logFile] = process.argv.slice(2);
let requests = 0;

const server = http.createServer(async (request, response) => {
    const body = await text(request);
    const turn = requests++ % 5;
    if (turn === 2) {
        request.socket.destroy();
    } else if (turn === 1 || body.includes("poison")) {
        response.writeHead(503).end();
    } else {
        fs.appendFileSync(logFile, body);
        response.writeHead(204).end();
    }
});

server.listen(0, "127.0.0.1", () => {
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    fs.writeFileSync(portFile, `${port}\n`);
});
