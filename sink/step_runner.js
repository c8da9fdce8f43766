// @ts-check
// Runs inside node for --step: loads the user's script, and calls it once for each request, one call at a time.
// step.c describes the protocol. It needs node 18, but keeps to the syntax of node 12 so that it can say so.
"use strict";

const SOCKET_FD = 3;

if (parseInt(process.versions.node) < 18) {
    const refusal = `--step needs Node.js 18 or later, not ${process.version}; install one, or name it in AGGR_NODE`;
    require("fs").writeSync(SOCKET_FD, `${JSON.stringify(refusal)}\n`);
    process.exit(1);
}

const fs = require("node:fs");
const Module = require("node:module");
const net = require("node:net");
const path = require("node:path");
const { Writable } = require("node:stream");
const { pathToFileURL } = require("node:url");
const util = require("node:util");
const { Worker } = require("node:worker_threads");

/** @typedef {(events: unknown, context: unknown) => unknown} StepFunction */

/** Nothing is sent on this socket: it closes when aggr ends. */
const LIFELINE_FD = 4;
const LONGEST_MESSAGE = 1000;
/** How long timers and connections that the script left open may delay the end. */
const GRACE_MS = 1000;
const LARGEST_NUMBER = String(2 ** 53);

// JSON.parse and JSON.stringify cannot carry a BigInt, so it passes them as a string that no data can be mistaken for.
const BIG_MARK = `bigint${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
const MARKED_INTEGER = new RegExp(`"${BIG_MARK}(-?\\d+)"`, "g");

// A script that cannot be read is reported when it is loaded.
const script = fs.existsSync(process.argv[2]) && fs.statSync(process.argv[2]).isFile()
    ? fs.realpathSync(process.argv[2])
    : path.resolve(process.argv[2]);

/**
 * Sends the script's own output to standard error. node's streams would make that descriptor non-blocking for every
 * process that shares it, and would lose what they still hold at exit.
 */
function redirectOutput() {
    const sleeper = new Int32Array(new SharedArrayBuffer(4));
    /** @param {Buffer} chunk */
    const writeAll = (chunk) => {
        for (let done = 0; done < chunk.length; ) {
            try {
                done += fs.writeSync(2, chunk, done);
            } catch (error) {
                if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") return;
                Atomics.wait(sleeper, 0, 0, 1);
            }
        }
    };
    const stream = new Writable({
        write(chunk, _encoding, done) {
            writeAll(chunk);
            done();
        },
    });
    Object.assign(stream, { fd: 2 });
    for (const name of ["stdout", "stderr"]) Object.defineProperty(process, name, { value: stream });
}

/**
 * Turns each integer beyond 2^53 into a marked string.
 * @param {string} json
 * @returns {string}
 */
function markBigIntegers(json) {
    const pieces = [];
    let copied = 0;
    const tokens = /"|-?([\d.eE+-]{16,})/g;
    for (let token; (token = tokens.exec(json)); ) {
        const digits = token[1];
        if (digits === undefined) {
            let end = tokens.lastIndex;
            while (json[end] !== '"') end += json[end] === "\\" ? 2 : 1;
            tokens.lastIndex = end + 1;
        } else if (/^\d+$/.test(digits) && (digits.length > LARGEST_NUMBER.length || digits > LARGEST_NUMBER)) {
            pieces.push(json.slice(copied, token.index), `"${BIG_MARK}${token[0]}"`);
            copied = tokens.lastIndex;
        }
    }
    return pieces.join("") + json.slice(copied);
}

/**
 * Turns marked strings into BigInt, in place. A member named __proto__ is the object's own, so assigning it is safe.
 * @param {Record<string, unknown>} container
 */
function reviveBigIntegers(container) {
    for (const name of Object.keys(container)) {
        const value = container[name];
        if (typeof value === "string" && value.startsWith(BIG_MARK)) {
            container[name] = BigInt(value.slice(BIG_MARK.length));
        } else if (typeof value === "object" && value !== null) {
            reviveBigIntegers(/** @type {Record<string, unknown>} */ (value));
        }
    }
}

/**
 * @param {string} json
 * @returns {unknown[]}
 */
function parseRequest(json) {
    const marked = /[:,[]-?\d{16}/.test(json) ? markBigIntegers(json) : json;
    const request = JSON.parse(marked);
    if (marked.length !== json.length) reviveBigIntegers(request);
    return request;
}

/**
 * JSON with every digit of a BigInt, and with U+FFFD for half a surrogate pair, which UTF-8 cannot hold.
 * @param {unknown} value
 * @returns {string}
 */
function stringify(value) {
    return JSON.stringify(value, (_name, member) => (typeof member === "bigint" ? BIG_MARK + member : member))
        .replace(MARKED_INTEGER, "$1")
        .replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape === "\\\\" ? escape : "\ufffd"));
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function show(value) {
    return util.inspect(value, { depth: 1, breakLength: Infinity });
}

/**
 * The answer for something thrown: one line, with the script's line number if the stack has it.
 * @param {unknown} thrown
 * @returns {string}
 */
function failure(thrown) {
    let message;
    try {
        if (util.types.isNativeError(thrown)) {
            const line = /^\d+/.exec(String(thrown.stack).split(`${script}:`)[1] || "");
            message = `${line ? `line ${line[0]}: ` : ""}${thrown.name === "Error" ? thrown.message : thrown}`;
        }
        message = message || `the script threw ${show(thrown)}`;
    } catch {
        message = "the script threw something that cannot be shown";
    }
    return stringify(message.slice(0, LONGEST_MESSAGE).replace(/\s+/g, " "));
}

/** @type {((reason: unknown) => void) | null} Rejects the promise of the script's that is being awaited. */
let abandon = null;

/**
 * Awaits what the script gave. Meanwhile the socket does not keep node alive, so that a promise that nothing can
 * settle any more shows as an event loop that has run dry.
 * @template T
 * @param {net.Socket} socket
 * @param {T} promise
 * @returns {Promise<Awaited<T>>}
 */
async function settled(socket, promise) {
    socket.unref();
    try {
        return await new Promise((resolve, reject) => {
            abandon = reject;
            Promise.resolve(promise).then(resolve, reject);
        });
    } finally {
        abandon = null;
        socket.ref();
    }
}

/**
 * @param {unknown} value
 * @returns {boolean}
 */
function isPromise(value) {
    return typeof Object(value).then === "function";
}

/**
 * @param {net.Socket} socket
 * @param {unknown} result
 * @returns {Promise<object[]>}
 */
async function rowsOf(socket, result) {
    if (isPromise(result)) result = await settled(socket, result);
    let items = Array.isArray(result) ? result : [result];
    if (items.some(isPromise)) items = await settled(socket, Promise.all(items));
    const rows = items.filter((row) => row !== null && row !== undefined);
    for (const row of rows) {
        if (typeof row !== "object" || Array.isArray(row)) {
            throw new Error(`step() gave ${show(row)} for a row; return an object, an array of objects, or null`);
        }
    }
    return rows;
}

/**
 * The script is CommonJS whatever a package.json above it says, unless its own name says otherwise.
 * @returns {Promise<{step?: unknown} | undefined>}
 */
async function loadExports() {
    const source = fs.readFileSync(script, "utf8");
    if (script.endsWith(".mjs")) return import(pathToFileURL(script).href);
    const loaded = /** @type {Module & {_compile(source: string, file: string): void}} */ (new Module(script));
    loaded.filename = script;
    loaded.paths = Module.createRequire(script).resolve.paths("any-package") || [];
    loaded._compile(source, script);
    return loaded.exports;
}

/**
 * @param {net.Socket} socket
 * @returns {Promise<StepFunction>}
 */
async function load(socket) {
    const exported = /** @type {{step?: unknown} | undefined} */ (await settled(socket, loadExports()));
    if (!exported || typeof exported.step !== "function") {
        throw new Error("it exports no step function; write exports.step = (events, context) => ...");
    }
    return exported.step.bind(exported);
}

/**
 * The next call waits until the answer is with the system, so that a crash in it cannot take earlier answers along.
 * @param {net.Socket} socket
 * @param {string} answer
 * @returns {Promise<unknown>}
 */
function send(socket, answer) {
    return new Promise((resolve) => socket.write(`${answer}\n`, resolve));
}

/**
 * Each line, in the pieces in which it came: joining them can fail, and that must fail only its own call.
 * @param {net.Socket} socket
 * @returns {AsyncGenerator<Buffer[]>}
 */
async function* lines(socket) {
    /** @type {Buffer[]} */
    let pieces = [];
    for await (const chunk of socket) {
        let start = 0;
        for (let end; (end = chunk.indexOf(10, start)) >= 0; start = end + 1) {
            yield [...pieces, chunk.subarray(start, end)];
            pieces = [];
        }
        pieces.push(chunk.subarray(start));
    }
}

/** @param {net.Socket} socket */
async function serve(socket) {
    let step;
    try {
        step = await load(socket);
    } catch (error) {
        await send(socket, failure(error));
        process.exit(1);
    }
    await send(socket, "[]");
    for await (const line of lines(socket)) {
        let answer;
        try {
            const [context, events] = parseRequest(Buffer.concat(line).toString());
            answer = stringify(await rowsOf(socket, step(events, context)));
        } catch (error) {
            answer = failure(error);
        }
        await send(socket, answer);
    }
}

/**
 * A throw in a callback fails the call that is waiting. With none waiting, aggr learns of it from the exit status.
 * @param {unknown} error
 */
function onStrayError(error) {
    if (abandon) {
        abandon(error);
    } else {
        console.error(error);
        process.exitCode = 1;
    }
}

/**
 * Kills node, and what the script has started, if aggr is killed. This takes a thread of its own, since the script may
 * be in a loop that never yields.
 */
function endWithAggr() {
    const watch = `
        const lifeline = new (require("node:net").Socket)({ fd: ${LIFELINE_FD} });
        lifeline.on("close", () => process.kill(0, "SIGKILL")).resume();`;
    new Worker(watch, { eval: true, execArgv: [], stdout: true, stderr: true }).on("error", () => {}).unref();
}

function main() {
    endWithAggr();
    redirectOutput();
    process.on("uncaughtException", onStrayError);
    process.on("beforeExit", () => {
        if (abandon) setImmediate(abandon, new Error("step() returned a promise that can never settle"));
    });
    const socket = new net.Socket({ fd: SOCKET_FD });
    socket.on("error", () => process.exit());
    socket.on("close", () => setTimeout(() => process.exit(), GRACE_MS).unref());
    void serve(socket);
}

main();
