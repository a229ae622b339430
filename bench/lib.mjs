// What the benchmarks and checks share: a site, a workspace, the binary and a browser.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

export { sleep };
export const binary = path.resolve(process.env.RETREAD ?? 'target/release/retread');
export const chrome =
  process.env.CHROME ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const range = (length) => Array.from({ length }, (_, index) => index);
export const launch = (args = []) => chromium.launch({ executablePath: chrome, args });

/** Runs `measure` several times in turn, and gives the median. */
export async function typical(rounds, measure) {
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
  while (!(await holds())) await sleep(10);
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

/** A folder that is deleted at exit, with the means to run retread in it. */
export function workspace(variables = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  fs.mkdirSync(path.join(folder, 'routines'));
  const env = { ...process.env, CHROME: chrome, TMPDIR: folder, ...variables };
  const write = (name, contents) => fs.writeFileSync(path.join(folder, name), contents);
  function start(...words) {
    const child = spawn(binary, words, { cwd: folder, env });
    const running = { child, said: '', ended: new Promise((done) => child.on('close', done)) };
    child.stderr.on('data', (chunk) => {
      running.said = (running.said + chunk).slice(-4000);
    });
    return running;
  }
  async function retread(...words) {
    const running = start(...words);
    const [output, code] = await Promise.all([text(running.child.stdout), running.ended]);
    if (code !== 0) throw new Error(`retread ${words.join(' ')} gave ${code}: ${running.said}`);
    return output;
  }
  /** Records `routines/NAME.yaml` from what `perform` does with a Playwright page. */
  async function record(name, url, perform) {
    const port = 20000 + (process.pid % 20000);
    const browser = await launch([`--remote-debugging-port=${port}`]);
    const recorder = start(
      'record',
      url,
      '--output',
      `routines/${name}.yaml`,
      '--force',
      '--cdp',
      `http://127.0.0.1:${port}`,
    );
    await until(() => recorder.said.includes('Recording'));
    const attached = await chromium.connectOverCDP(`http://127.0.0.1:${port}`);
    const result = await perform(
      attached
        .contexts()[0]
        .pages()
        .find((page) => page.url().startsWith(url)),
    );
    recorder.child.kill('SIGINT');
    await recorder.ended;
    await browser.close();
    return result;
  }
  /** The browser tools, over MCP. */
  async function tools(...words) {
    const { child, ended } = start('mcp', ...words);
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
      call: async (name, parameters) =>
        (await ask('tools/call', { name, arguments: parameters })).content[0].text,
      close: () => child.stdin.end() && ended,
    };
  }
  const routine = (name, steps, head = {}) =>
    write(`routines/${name}.yaml`, JSON.stringify({ retread: 1, ...head, steps }));
  return {
    folder,
    env,
    write,
    routine,
    start,
    retread,
    record,
    tools,
    run: async (...words) => JSON.parse(await retread('run', '--json', ...words)),
  };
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
  }, 5);
  const code = await ended;
  clearInterval(watching);
  if (code !== 0) throw new Error(`it ended with ${code}: ${running.said}`);
  return +peak.toFixed(1);
}
