// tests/bench/show_speed.py seeds a daemon and runs this. Each load is in a new profile, with nothing cached.

import { launch, setting } from "./browser.ts";

const views = {
  fleet: "table.heat",
  "fleet?rows=GPUs": "table.heat",
  "gpu?host=node-001": ".meter",
  "compare?by=driver.version": ".ratio",
  history: "canvas",
};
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
  times.sort((a, b) => a - b);
  console.log(`#/${view}: median ${times[2]} ms from navigation to paint, slowest ${times[4]} ms`);
}
await browser.close();
