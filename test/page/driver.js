// Lets Ruby drive one page of a headless browser. Each line in is ["mouse.move", 10, 20]: a method of Playwright's
// Page and its arguments. Each line out has its result or error, and whatever went wrong in the page meanwhile.

import { createInterface } from "node:readline";
import { chromium, firefox } from "playwright-core";

// The others return Playwright's own objects, which mean nothing to Ruby.
const QUESTIONS = ["evaluate", "innerText", "isVisible"];

const [executablePath, ...flags] = process.argv.slice(2);
// The channel drives a stock Firefox, over WebDriver BiDi. Playwright 1.66 sends a command that Firefox 153 lacks.
const browser = await (/firefox[^/]*$/.test(executablePath)
  ? firefox.launch({ executablePath, channel: "moz-firefox" })
  : chromium.launch({ executablePath, args: ["--disable-quic", ...flags] }));
const problems = [];
let page;

async function newPage() {
  await page?.close();
  page = await browser.newPage({ viewport: { width: 1400, height: 900 }, locale: "en-US" });
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || problems.push(`requested ${request.url()}`));
}

async function perform(name, ...args) {
  if (name === "newPage") return newPage();
  const path = name.split(".");
  const method = path.pop();
  const result = await path.reduce((owner, key) => owner[key], page)[method](...args);
  if (name === "screenshot") return result.toString("base64");
  return QUESTIONS.includes(name) ? result : null;
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await perform(...JSON.parse(line)).then(
    (result) => ({ result }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify({ ...reply, problems: problems.splice(0) }));
}
await browser.close();
