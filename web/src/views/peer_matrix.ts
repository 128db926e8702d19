import { groupBy, h } from "../dom.ts";
import { card, table } from "../parts.ts";
import type { Figures } from "../types.ts";
import { figure, gpuName, unitText } from "../words.ts";

/** One GPU-by-GPU matrix for each series that a host's GPUs measured between them. */
export function peerCards(gpus: Figures[]): HTMLElement[] {
  const pairs = gpus.flatMap((from) =>
    from.measurements.filter((one) => one.params?.peer).map((one) => ({ ...one, from })),
  );
  const name = (gpu: Figures): string => gpuName({ host: gpu.host, gpu: gpu.gpu, gpu_index: gpu.gpu_index });
  return [...groupBy(pairs, ({ series }) => series)]
    .filter(([, some]) => some.some(({ value }) => value))
    .map(([series, some]) => {
      const most = Math.max(...some.map(({ value = 0 }) => value));
      const cell = (from: Figures, to: Figures): HTMLElement | string => {
        const pair = some.find((one) => one.from === from && one.params?.peer === to.gpu);
        if (!pair) return "–";
        return pair.status
          ? h("small", { title: pair.reason }, pair.status)
          : h("span", { class: "shaded", "--share": (pair.value ?? 0) / most }, figure(pair.value ?? 0));
      };
      const rows = gpus.map((from) => [name(from), ...gpus.map((to) => cell(from, to))]);
      return card(
        series,
        `${unitText(some.find(({ unit }) => unit)?.unit)}; the row's GPU does the work`,
        table(["", ...gpus.map((gpu) => `>${name(gpu)}`)], rows),
      );
    });
}
