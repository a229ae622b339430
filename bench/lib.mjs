// What the benchmarks and checks share: a site, a workspace, the binary and a browser.
import { execFile, execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { chromium } from 'playwright-core';

/** How often a wait looks again. */
const POLL_MS = 10;
/** How often a process's memory is read: a short run must be seen near its end. */
const MEMORY_POLL_MS = 5;

export { sleep };
export const binary = path.resolve(process.env.RETREAD ?? 'target/release/retread');
export const chrome =
  process.env.CHROME ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const range = (length) => Array.from({ length }, (_, index) => index);
export const ratio = (one, other) => +(one / other).toFixed(2);
export const launch = (args = []) => chromium.launch({ executablePath: chrome, args });

/** Runs `measure` several times in turn, and gives the median. */
export async function medianOf(rounds, measure) {
  const values = [];
  for (const round of range(rounds)) values.push(await measure(round));
  return +median(values).toFixed(1);
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function until(holds) {
  while (!(await holds())) await sleep(POLL_MS);
}

export async function freePort() {
  const server = net.createServer();
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** A loopback site. `answer` gives HTML for a request; `posts` keeps what was sent. */
export async function site(answer) {
  const posts = [];
  const server = http.createServer(async (request, response) => {
    if (request.method === 'POST')
      posts.push({ path: request.url, body: await text(request), at: performance.now() });
    const html = await answer(request, response);
    if (!response.writableEnded)
      response
        .writeHead(200, { 'content-type': 'text/html; charset=utf-8' })
        .end(`<!doctype html><link rel=icon href=data:,>${html}`);
  });

  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  server.unref();
  return { url: `http://127.0.0.1:${server.address().port}`, posts };
}

/** A client of a running `retread mcp`, after the handshake. */
async function connectTools({ child, ended }) {
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  async function ask(method, params) {
    send({ id: 1, method, params });
    return JSON.parse((await lines.next()).value).result;
  }

  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  });
  send({ method: 'notifications/initialized' });

  return {
    async call(name, parameters) {
      const { content } = await ask('tools/call', { name, arguments: parameters });
      return content[0].text;
    },
    close() {
      child.stdin.end();
      return ended;
    },
  };
}

const folders = [];
process.on('exit', () => {
  for (const folder of folders) fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** A folder that is deleted at exit, with the means to run retread in it. */
export class Workspace {
  constructor(variables = {}) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-'));
    folders.push(folder);
    fs.mkdirSync(path.join(folder, 'routines'));

    this.folder = folder;
    this.env = { ...process.env, CHROME: chrome, ...variables };
  }

  read(name) {
    return fs.readFileSync(path.join(this.folder, name), 'utf8');
  }

  write(name, contents) {
    fs.writeFileSync(path.join(this.folder, name), contents);
  }

  /** Writes `routines/NAME.yaml`. */
  routine(name, steps, settings = {}) {
    this.write(`routines/${name}.yaml`, JSON.stringify({ retread: 1, ...settings, steps }));
  }

  /** Starts retread. `said` is the end of its standard error, and `ended` gives its exit code. */
  start(...words) {
    const child = spawn(binary, words, { cwd: this.folder, env: this.env });
    const running = { child, said: '', ended: new Promise((done) => child.on('close', done)) };
    child.stderr.on('data', (chunk) => {
      running.said = (running.said + chunk).slice(-4000);
    });
    return running;
  }

  /** Runs a command that must succeed, and gives its standard output. */
  async retread(...words) {
    const running = this.start(...words);
    const [output, code] = await Promise.all([text(running.child.stdout), running.ended]);
    if (code !== 0) throw new Error(`retread ${words.join(' ')} gave ${code}: ${running.said}`);
    return output;
  }

  /** Runs a routine that must pass, and gives its report. */
  async run(...words) {
    return JSON.parse(await this.retread('run', '--json', ...words));
  }

  /** Records `routines/NAME.yaml` from what `perform` does with a Playwright page. */
  async record(name, url, perform, flags = []) {
    const port = await freePort();
    const endpoint = `http://127.0.0.1:${port}`;
    const browser = await launch([`--remote-debugging-port=${port}`, '--window-size=1280,900']);
    const output = `routines/${name}.yaml`;
    const recorder = this.start(
      'record',
      url,
      '-o',
      output,
      '--force',
      '--cdp',
      endpoint,
      ...flags,
    );
    await until(() => recorder.said.includes('Recording') || recorder.child.exitCode !== null);
    if (recorder.child.exitCode !== null) throw new Error(`recording failed: ${recorder.said}`);

    const [context] = (await chromium.connectOverCDP(endpoint)).contexts();
    const page = context.pages().find((each) => each.url().startsWith(new URL(url).origin));
    const result = await perform(page, recorder);

    recorder.child.kill('SIGINT');
    await recorder.ended;
    await browser.close();
    return result;
  }

  /** Has a process of Playwright's take the steps that `steps.mjs` makes. */
  async playwright(steps) {
    this.write('steps.json', JSON.stringify(steps));
    const script = fileURLToPath(new URL('playwright.mjs', import.meta.url));
    const options = { cwd: this.folder, env: this.env };
    await promisify(execFile)(process.execPath, [script, 'steps.json'], options);
  }

  /** The browser tools, over MCP. */
  tools(...words) {
    return connectTools(this.start('mcp', ...words));
  }
}

/** A process's resident memory in MB: now, or with `peak` the most so far. Linux only. */
export function memoryOf(id, peak = false) {
  const status = fs.readFileSync(`/proc/${id}/status`, 'utf8');
  return Number(status.match(peak ? /VmHWM:\s+(\d+)/ : /VmRSS:\s+(\d+)/)?.[1] ?? 0) / 1024;
}

/** Waits for a started command, and gives its own process's peak memory in MB. */
export async function peakOf(running) {
  const { child, ended } = running;
  let peak = 0;
  child.stdout.resume();
  const watching = setInterval(() => {
    if (fs.existsSync(`/proc/${child.pid}`)) peak = Math.max(peak, memoryOf(child.pid, true));
  }, MEMORY_POLL_MS);

  const code = await ended;
  clearInterval(watching);
  if (code !== 0) throw new Error(`it ended with ${code}: ${running.said}`);
  return +peak.toFixed(1);
}
