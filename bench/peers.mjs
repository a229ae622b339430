// Checks against other tools: the official MCP client, Playwright's test runner, @puppeteer/replay
// and a JSON Schema validator.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { PuppeteerRunnerExtension, createRunner, parse } from '@puppeteer/replay';
import Ajv from 'ajv';
import puppeteer from 'puppeteer-core';
import YAML from 'yaml';
import { binary, chrome, site, Workspace } from './lib.mjs';

const row = (number) => `<tr><td>${number}<td><button name=id value=${number}>Approve</button>`;
const PAGE = `<h1>Orders</h1><form method=post>
  <label>Note: <input name=note></label>
  <label>PIN <input type=password name=pin></label>
  <select name=speed aria-label=Speed><option value=1>Slow<option value=2>Very fast</select>
  <label><input type=checkbox name=mail> Mail me</label>
  <table>${row('A-17')}${row('A-1')}</table></form>`;
const { url, posts } = await site((request) =>
  request.method === 'POST' ? '<h1>Saved</h1>' : PAGE,
);
const workspace = new Workspace({ RETREAD_SECRET_PIN: 'sesame-9' });

/** Asserts that the site got the order once since the last call. */
function assertReceived(who) {
  assert.deepEqual(
    posts.splice(0).map(({ body }) => body),
    ['note=a%22b&pin=sesame-9&speed=2&mail=on&id=A-1'],
  );
  console.log(`ok: ${who}`);
}

const client = new Client({ name: 'check', version: '1' });
await client.connect(
  new StdioClientTransport({
    command: binary,
    args: ['mcp'],
    cwd: workspace.folder,
    env: workspace.env,
  }),
);
async function call(name, parameters) {
  const { content, isError } = await client.callTool({ name, arguments: parameters });
  assert.ok(!isError, content[0].text);
  return content[0].text;
}
assert.ok((await client.listTools()).tools.length > 10);
const outline = await call('browser_visit', { url });
await call('browser_act', {
  steps: [
    { tool: 'fill', target: 'Note', value: 'a"b' },
    { tool: 'fill', target: 'PIN', value: '${secrets.pin}' },
  ],
});
await call('browser_select', { target: 'Speed', value: 'Very fast' });
await call('browser_click', { target: 'Mail me' });
await call('browser_click', { target: outline.match(/"A-1"\n.*ref=(e\d+)/)[1] });
await call('save_routine', { name: 'job' });
await client.close();
assertReceived('the MCP client');
await workspace.run('job', '--no-agent');
assertReceived('the routine that it saved');

const modules = path.join(import.meta.dirname, 'node_modules');
fs.symlinkSync(modules, path.join(workspace.folder, 'node_modules'));
workspace.write(
  'playwright.config.mjs',
  `export default ${JSON.stringify({ use: { launchOptions: { executablePath: chrome } } })}`,
);
await workspace.retread('export', 'job', '--output', 'job.spec.mjs');
await promisify(execFile)(path.join(modules, '.bin/playwright'), ['test'], {
  cwd: workspace.folder,
  env: workspace.env,
});
assertReceived('the exported test, in Playwright');

const exported = await workspace.retread('export', 'job', '--format', 'recorder');
const flow = parse(JSON.parse(exported.replace('${secrets.pin}', 'sesame-9')));
const browser = await puppeteer.launch({
  executablePath: chrome,
  args: process.getuid?.() === 0 ? ['--no-sandbox'] : [],
});
try {
  const extension = new PuppeteerRunnerExtension(browser, await browser.newPage());
  const runner = await createRunner(flow, extension);
  await runner.run();
} finally {
  await browser.close();
}
assertReceived('the exported JSON, in @puppeteer/replay');

const isValid = new Ajv({ allowUnionTypes: true }).compile(
  JSON.parse(await workspace.retread('schema')),
);
const samples = fs
  .readdirSync('routines')
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => `routines/${name}`);
for (const file of [...samples, `${workspace.folder}/routines/job.yaml`]) {
  assert.ok(
    isValid(YAML.parse(fs.readFileSync(file, 'utf8'))),
    `${file}: ${JSON.stringify(isValid.errors)}`,
  );
}
assert.ok(!isValid({ retread: 1, steps: [{ clik: 'button' }] }));
console.log('ok: the schema, in Ajv');
