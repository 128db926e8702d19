import assert from "node:assert/strict";
import { type Browser, chromium } from "playwright-core";

export function setting(name: string): string {
  const value = process.env[`GPUMEM_${name.toUpperCase()}`];
  assert(value, `GPUMEM_${name.toUpperCase()} is not set; run this through pytest`);
  return value;
}

export function launch(): Promise<Browser> {
  return chromium.launch({ executablePath: setting("chromium"), args: ["--disable-gpu", "--disable-quic"] });
}
