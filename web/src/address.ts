// A view's whole state stands in its address, after the #, so that it can be shared.

import type { Subject } from "./types.ts";

export type Query = Record<string, string | number | string[] | null | undefined>;

export function queryText(query: Query): string {
  const escaped = (text: string | number): string =>
    encodeURIComponent(text).replaceAll("%3D", "=").replaceAll("%40", "@");
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []]
      .flat()
      .filter((value) => value !== "")
      .map((value) => `${name}=${escaped(value)}`),
  );
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

export function address(view: string, query: Query = {}): string {
  return `#/${view}${queryText(query)}`;
}

export function currentAddress(): { view: string; params: URLSearchParams } {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { view: view || "fleet", params: new URLSearchParams(query) };
}

/** The present address with some parameters changed. It starts again from the first page. */
export function changed(changes: Query): string {
  const { view, params } = currentAddress();
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  return address(view, { ...kept, cursor: null, ...changes });
}

export function gpuAddress(subject: Subject): string {
  const source = subject.source === "gpumem" ? null : subject.source;
  return address("gpu", {
    host: subject.host,
    gpu: subject.gpu,
    source,
    os: subject.os === "linux" ? null : subject.os?.toString(),
  });
}

/** The conditions that select one GPU's runs. */
export function whereIs(subject: Subject): string[] {
  if (subject.gpu && !subject.gpu.startsWith(`${subject.host}/`)) return [`gpu.uuid=${subject.gpu}`];
  const index = subject.gpu_index ?? null;
  return [`host.name=${subject.host}`, ...(index === null ? [] : [`gpu.index=${index}`])];
}
