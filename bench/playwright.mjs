// Playwright's side of a timed task, as a process of its own: node playwright.mjs STEPS.json
// It makes the calls that its recorder writes, and loads nothing but its own library.
import fs from 'node:fs';
import { chromium } from 'playwright-core';
import { play } from './steps.mjs';

const browser = await chromium.launch({ executablePath: process.env.CHROME });
await play(await browser.newPage(), JSON.parse(fs.readFileSync(process.argv[2], 'utf8')));
await browser.close();
