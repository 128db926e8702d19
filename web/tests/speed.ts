// Prints the milliseconds from navigation to paint of each view, for tests/bench. Nothing is cached between loads.

import { launch, setting } from "./browser.ts";

const views = {
  fleet: "table.heat",
  "fleet?rows=GPUs": "table.heat",
  [`gpu?host=${setting("host")}`]: ".meter",
  "compare?by=driver.version": ".ratio",
  history: "canvas",
  jobs: "main form",
  schedules: "main form",
  api: "main details",
};
const results: Record<string, number[]> = {};
const browser = await launch();
for (const [view, sign] of Object.entries(views)) {
  const times: number[] = [];
  for (let load = 0; load < 5; ++load) {
    const page = await browser.newPage();
    await page.goto(`${setting("url")}/#/${view}`, { waitUntil: "commit" });
    const painted = page.evaluate(async (selector) => {
      const frame = (): Promise<number> => new Promise(requestAnimationFrame);
      while (!document.querySelector(selector)) await frame();
      await frame();
      return performance.now();
    }, sign);
    times.push(Math.round(await painted));
    await page.close();
  }
  results[view] = times;
}
console.log(JSON.stringify(results));
await browser.close();
