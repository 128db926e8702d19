import { address, gpuAddress, whereIs } from "../address.ts";
import { type Child, groupBy, h } from "../dom.ts";
import { gradually } from "../parts.ts";
import type { SeriesName, Standing, Standings } from "../types.ts";
import { byName, change, curvePoint, figure, gpuName, unitText } from "../words.ts";

interface Column extends SeriesName {
  index: number;
  startsFamily: boolean;
}

/** A host's worst GPU in one series. Its `speed` is under 1 if it is slower than its peers, in any unit. */
interface Cell {
  gpu: Standing;
  speed: number;
  isOutlier: boolean;
}

interface Row {
  name: string;
  cells: (Cell | null)[];
  worst: Cell | null;
}

/** Smaller differences are shown as none. */
const noticeable = 0.05;

function worse(a: Cell | null, b: Cell | null): Cell | null {
  if (!a || !b) return a ?? b;
  if (a.isOutlier !== b.isOutlier) return a.isOutlier ? a : b;
  return a.speed <= b.speed ? a : b;
}

function columnsOf({ series, items }: Standings): Column[] {
  const family = (name = ""): string | undefined => name.split(".")[0];
  const isDetail = ({ name, params }: SeriesName): boolean =>
    Boolean(params || curvePoint(name) || /^roundtrip\..*\.[cg]pu$/.test(name));
  const flagged = new Set(items.flatMap((gpu) => gpu.outliers));
  const shown = series
    .map((one, index) => ({ ...one, index }))
    .filter(
      (one) =>
        one.better &&
        (!isDetail(one) || flagged.has(one.index)) &&
        items.some((gpu) => gpu.ratios[one.index]),
    );
  return shown.map((one, i) => ({
    ...one,
    startsFamily: i > 0 && family(one.name) !== family(shown[i - 1]?.name),
  }));
}

function rowOf(name: string, gpus: Standing[], columns: Column[]): Row {
  const cellOf = (gpu: Standing, { index, better }: Column): Cell | null => {
    const ratio = gpu.ratios[index];
    return ratio
      ? { gpu, speed: better === "lower" ? 1 / ratio : ratio, isOutlier: gpu.outliers.includes(index) }
      : null;
  };
  const cells = columns.map((column) => gpus.map((gpu) => cellOf(gpu, column)).reduce(worse, null));
  return { name, cells, worst: cells.reduce(worse, null) };
}

function shade({ speed, isOutlier }: Cell): string {
  if (isOutlier) return speed < 0.7 ? "far-slower" : "slower";
  return Math.abs(speed - 1) < noticeable ? "level" : speed < 1 ? "a-little-slower" : "faster";
}

function cellElement(cell: Cell | null, column: Column): HTMLElement {
  const edge = column.startsFamily ? " edge" : "";
  if (!cell) return h("td", { class: `none${edge}`, title: `${column.name}: no figure, or no peer` });
  const { gpu, speed } = cell;
  const percent = Math.min(99, Math.round(Math.abs(speed - 1) * 100));
  const words = `${gpu.host} ${gpuName(gpu)}, ${column.name}: ${figure(gpu.values[column.index] ?? 0)} ${unitText(column.unit)}, ${change(gpu.ratios[column.index] ?? 1)} against its peers`;
  const text = shade(cell) === "level" ? "" : `${speed < 1 ? "−" : "+"}${percent}`;
  // Tab stops only at outliers: there can be thousands of cells.
  const link = h(
    "a",
    {
      href: address("history", { series: column.name, where: whereIs(gpu) }),
      title: words,
      "aria-label": words,
      tabindex: cell.isOutlier ? null : -1,
    },
    text,
  );
  return h("td", { class: shade(cell) + edge }, link);
}

export function heatLegend(): Child {
  const keys = {
    "far-slower": "over 30% slower",
    slower: "slower",
    "a-little-slower": "maybe noise",
    level: "within 5%",
    faster: "faster",
    none: "no peer",
  };
  return h(
    "ul",
    { class: "legend heat" },
    Object.entries(keys).map(([look, text]) => h("li", {}, h("i", { class: look }), text)),
  );
}

/** Null if no GPU has a peer. */
export function heatMap(standings: Standings, perGpu: boolean): HTMLElement | null {
  const columns = columnsOf(standings);
  if (columns.length === 0) return null;
  const groups = groupBy(standings.items, (gpu) => (perGpu ? `${gpu.host} · ${gpuName(gpu)}` : gpu.host));
  const rank = ({ worst }: Row): number => (worst?.isOutlier ? worst.speed : worst ? 2 : 3);
  const rows = [...groups]
    .map(([name, gpus]) => rowOf(name, gpus, columns))
    .sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name));
  const rowElement = ({ name, cells, worst }: Row): HTMLElement => {
    const gpu = worst?.isOutlier ? worst.gpu : (groups.get(name)?.[0] as Standing);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("a", { href: gpuAddress(gpu), title: name }, name)),
      columns.map((column, i) => cellElement(cells[i] ?? null, column)),
    );
  };
  const head = (): HTMLElement =>
    h(
      "tr",
      {},
      h("td"),
      columns.map((column) =>
        h("th", { scope: "col", class: column.startsFamily && "edge" }, h("span", {}, column.name)),
      ),
    );
  return gradually(rows, 20, (some) =>
    h(
      "div",
      { class: "scroll" },
      h("table", { class: "heat" }, h("thead", {}, head()), h("tbody", {}, some.map(rowElement))),
    ),
  );
}
