import { address, changed } from "../address.ts";
import type { Visit } from "../api.ts";
import { type Child, groupBy, h } from "../dom.ts";
import {
  badge,
  card,
  chooser,
  dateField,
  empty,
  field,
  filterBar,
  gradually,
  table,
  title,
} from "../parts.ts";
import type { Comparison, Facts, List } from "../types.ts";
import { byName, counted } from "../words.ts";
import { groupCard, overlaidCurves } from "./compare_group.ts";

/** With more groups than this, the user chooses some first. */
const mostUnchosen = 12;

function groupPicker(names: string[], chosen: string[], baseline: string | null): HTMLElement {
  const box = (name: string, i: number): HTMLElement => {
    const group = chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name];
    const toggle = (): void => {
      location.hash = changed({ group, baseline: baseline && group.includes(baseline) ? baseline : null });
    };
    return h(
      "label",
      { class: "check" },
      h("input", { id: `group-${i}`, type: "checkbox", checked: chosen.includes(name), onchange: toggle }),
      name,
    );
  };
  return h(
    "fieldset",
    { class: "picker" },
    h("legend", {}, chosen.length > 0 ? `Groups: ${chosen.length} chosen` : "Groups"),
    h("div", {}, names.map(box)),
  );
}

function missingCard({ missing }: Comparison): Child {
  const alike = [...groupBy(missing, (one) => `${one.group} ${one.status} ${one.reason}`).values()];
  const row = (some: Comparison["missing"]): Child[] => [
    some[0]?.group,
    some.length > 3
      ? `${some[0]?.series} and ${some.length - 1} more`
      : some.map((one) => one.series).join(", "),
    badge(some[0]?.status ?? ""),
    some[0]?.reason,
  ];
  return (
    alike.length > 0 &&
    card(
      "Not compared",
      null,
      gradually(alike, 8, (some) => table(["Group", "Series", "Status", "Reason"], some.map(row))),
    )
  );
}

function results(comparison: Comparison, by: string): Child {
  const { baseline, groups } = comparison;
  if (baseline === null || groups.length === 0) {
    return [
      empty(baseline === null ? "There are no runs to compare." : `Every run here has ${by} ${baseline}.`, [
        "Choose another fact, ",
        h("a", { href: address("jobs") }, "measure"),
        " a second machine, or measure again after a change.",
      ]),
      missingCard(comparison),
    ];
  }
  const order = ["fail", "unknown", "pass"];
  const worstFirst = groups.toSorted((a, b) => order.indexOf(a.verdict) - order.indexOf(b.verdict));
  return [
    h("p", { class: "verdict" }, badge(comparison.verdict), " ", comparison.summary),
    gradually(worstFirst, 4, (some) => some.map((group) => groupCard(group, baseline))),
    h("div", { class: "grid" }, overlaidCurves({ ...comparison, groups: worstFirst })),
    missingCard(comparison),
  ];
}

export async function compareView(visit: Visit): Promise<Child> {
  const by = visit.params.get("by") ?? "host.name";
  const chosen = visit.params.getAll("group");
  const conditions = visit.params.getAll("where");
  const gpus = await visit.all<List<{ facts: Facts }>>("v1/gpus", { where: conditions });
  const present = new Set(gpus.items.flatMap(({ facts }) => (by in facts ? [String(facts[by])] : [])));
  const isChosen = chosen.length > 1;
  const where = isChosen
    ? [...conditions.filter((one) => !one.startsWith(`${by}=`)), ...chosen.map((name) => `${by}=${name}`)]
    : conditions;
  const comparison =
    isChosen || present.size <= mostUnchosen
      ? await visit.get<Comparison>("v1/compare", {
          by,
          baseline: visit.params.get("baseline"),
          ...visit.filter,
          where,
        })
      : null;

  const compared = comparison?.baseline
    ? [comparison.baseline, ...comparison.groups.map(({ name }) => name)].sort(byName)
    : [];
  const names = [...new Set([...present, ...compared, ...chosen])].sort(byName);
  const facts = [
    ...new Set([...gpus.items.flatMap((gpu) => Object.keys(gpu.facts)), "host.name", "job.id", "run.id"]),
  ].sort();
  return [
    title("Compare", "Group runs by any fact, and set each group against a baseline."),
    filterBar(
      visit,
      field("By", chooser("by", facts, by, ["group", "baseline"])),
      compared.length > 1 && field("Baseline", chooser("baseline", compared, comparison?.baseline ?? null)),
      dateField(visit, "since"),
      dateField(visit, "until"),
    ),
    names.length > 2 && groupPicker(names, chosen, visit.params.get("baseline")),
    comparison
      ? results(comparison, by)
      : empty(
          `There are ${counted(names.length, "group")}.`,
          "Choose two or more above, narrow them with a filter, or compare by another fact, such as driver.version.",
        ),
  ];
}
