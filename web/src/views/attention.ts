import { address } from "../address.ts";
import { request, type Visit } from "../api.ts";
import { type Child, groupBy, h } from "../dom.ts";
import { attempt, badge, code, gpuLink, gradually } from "../parts.ts";
import type { Change, Finding, Findings, Subject } from "../types.ts";
import { counted, day } from "../words.ts";

export function isOpen(finding: Finding): boolean {
  return finding.severity !== "info" && !finding.acknowledged;
}

function others(subjects: Subject[], line: (index: number) => Child): Child {
  if (subjects.length < 2) return null;
  const rest = subjects.map((_subject, index) => index).slice(1);
  return h(
    "details",
    {},
    h("summary", {}, `And ${counted(rest.length, "other")} like it`),
    gradually(rest, 10, (some) =>
      h(
        "ul",
        {},
        some.map((index) => h("li", {}, line(index))),
      ),
    ),
  );
}

function entry(word: string, heading: Child, ...lines: Child[]): HTMLElement {
  return h("li", {}, badge(word), h("div", {}, h("div", { class: "heading" }, heading), lines));
}

function findingLines(finding: Finding): Child {
  return [h("p", {}, finding.summary), h("p", { class: "note" }, finding.next_step)];
}

/** The findings of a fleet, with those of one code and severity folded into one entry. */
export function attentionList({ items, not_judged }: Findings): HTMLElement {
  const faults = [
    ...groupBy(items.filter(isOpen), (finding) => `${finding.severity} ${finding.code}`).values(),
  ].map((alike) => {
    const first = alike[0] as Finding;
    return entry(
      first.severity,
      [gpuLink(first), code(first.code)],
      findingLines(first),
      others(alike, (index) => [gpuLink(alike[index] as Finding), " ", alike[index]?.summary]),
    );
  });
  const first = not_judged[0];
  const silent =
    first &&
    entry(
      "not judged",
      gpuLink(first),
      h("p", {}, first.reason),
      others(not_judged, (index) => [gpuLink(not_judged[index] as Subject), " ", not_judged[index]?.reason]),
    );
  return h("ul", { class: "entries" }, faults, silent);
}

/** One GPU's findings in full, which can be acknowledged here. */
export function findingList(visit: Visit, { items, not_judged }: Findings): HTMLElement {
  const toggle = (finding: Finding): HTMLElement => {
    const path = `v1/findings/${encodeURIComponent(finding.id)}/acknowledgement`;
    const act = (): Promise<void> =>
      attempt(() => request(finding.acknowledged ? "DELETE" : "POST", path).then(visit.refresh));
    return h(
      "button",
      { id: `acknowledge-${finding.id}`, type: "button", class: "small", onclick: act },
      finding.acknowledged ? "Reopen" : "Acknowledge",
    );
  };
  return h(
    "ul",
    { class: "entries" },
    items.map((finding) =>
      entry(
        finding.acknowledged ? "known" : finding.severity,
        [code(finding.code), finding.severity !== "info" && toggle(finding)],
        findingLines(finding),
      ),
    ),
    not_judged.map(({ reason }) => entry("not judged", reason)),
  );
}

export function changeList(changes: Change[]): HTMLElement {
  const mostNamed = 12;
  const show = (event: Change): HTMLElement => {
    const [series] = event.series;
    const cards = event.gpus.filter((gpu) => !gpu.includes("/")).map((gpu) => `gpu.uuid=${gpu}`);
    const where = (cards.length > 0 ? cards : event.hosts.map((host) => `host.name=${host}`)).slice(
      0,
      mostNamed,
    );
    return entry(
      series?.verdict ?? "moved",
      h("a", { href: address("history", { series: series?.name, where }) }, day(event.at)),
      h("p", {}, event.summary),
    );
  };
  return gradually(changes, 4, (some) => h("ul", { class: "entries" }, some.map(show)));
}
