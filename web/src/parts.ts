// Pieces that several views are made of.

import { changed, gpuAddress } from "./address.ts";
import type { Visit } from "./api.ts";
import { type Child, fill, h } from "./dom.ts";
import type { Subject } from "./types.ts";
import { gpuName, relative } from "./words.ts";

export function title(text: string, lead?: Child, ...actions: Child[]): HTMLElement {
  document.title = `${text} · gpumem`;
  return h(
    "div",
    { class: "title" },
    h("div", {}, h("h1", {}, text), lead ? h("p", {}, lead) : null),
    h("div", { class: "actions" }, actions),
  );
}

export function card(heading: Child, note: Child, ...body: Child[]): HTMLElement {
  return h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, heading), h("div", { class: "note" }, note)),
    body,
  );
}

export function empty(heading: string, ...advice: Child[]): HTMLElement {
  return h(
    "div",
    { class: "empty" },
    h("strong", {}, heading),
    advice.map((line) => h("p", {}, line)),
  );
}

const tones: Record<string, string[]> = {
  good: ["pass", "succeeded", "better", "healthy", "active"],
  doubt: ["warn", "unknown", "partial", "skipped", "unreachable", "disturbed", "not judged", "provisional"],
  bad: ["fail", "failed", "worse"],
  busy: ["running", "queued"],
};

/** Each tone also has a shape, so that colour never speaks alone. */
export function badge(word: string, text = word): HTMLElement {
  const tone = Object.keys(tones).find((name) => tones[name]?.includes(word)) ?? "plain";
  return h("span", { class: `badge ${tone}` }, text);
}

export function code(text: string): HTMLElement {
  return h("code", {}, text);
}

export function when(time: string | null | undefined): Child {
  return time
    ? h("time", { datetime: time, title: new Date(time).toLocaleString() }, relative(time))
    : "never";
}

export function gpuLink(subject: Subject): HTMLElement {
  return h("a", { href: gpuAddress(subject) }, `${subject.host} · ${gpuName(subject)}`);
}

/** A heading that starts with `>` aligns its column to the right. The rest of it is its text. */
export function table(headings: (string | Node)[], rows: Child[][]): HTMLElement {
  const side = (column: number): string | null => {
    const heading = headings[column];
    return typeof heading === "string" && heading.startsWith(">") ? "right" : null;
  };
  const head = headings.map((heading, i) =>
    h("th", { scope: "col", class: side(i) }, side(i) ? String(heading).slice(1) : heading),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, i) => h("td", { class: side(i) }, cell)),
    ),
  );
  return h(
    "div",
    { class: "scroll" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/** Shows the first items, and more on request, so that a long list costs only what is seen. */
export function gradually<Item>(items: Item[], first: number, show: (some: Item[]) => Child): HTMLElement {
  const box = h("div");
  const id = `more-${Math.random()}`;
  const showUpTo = (count: number): void => {
    const more = h(
      "button",
      { id, type: "button", class: "more", onclick: () => showUpTo(count * 4) },
      `Show more (${items.length - count} left)`,
    );
    fill(box, show(items.slice(0, count)), items.length > count && more);
  };
  showUpTo(first);
  return box;
}

export function command(text: string): HTMLElement {
  const shown = code(text);
  // The clipboard needs HTTPS or loopback; elsewhere the text is selected for the user to copy.
  const copy = async (): Promise<void> => {
    getSelection()?.selectAllChildren(shown);
    await navigator.clipboard?.writeText(text);
  };
  return h("div", { class: "command" }, shown, h("button", { type: "button", onclick: copy }, "Copy"));
}

export function field(label: string, control: HTMLElement, wide = false): HTMLElement {
  return h("label", { class: wide ? "field wide" : "field" }, h("span", {}, label), control);
}

export function input(
  name: string,
  value: string | number | null | undefined,
  attributes: Record<string, string | number | boolean> = {},
): HTMLInputElement {
  return h("input", { name, value, autocomplete: "off", spellcheck: "false", ...attributes });
}

export function select(
  name: string,
  choices: string[],
  chosen: string | null | undefined,
): HTMLSelectElement {
  return h(
    "select",
    { name },
    choices.map((choice) => h("option", { value: choice, selected: choice === chosen }, choice)),
  );
}

/** A select that changes the address at once. */
export function chooser(
  name: string,
  choices: string[],
  chosen: string | null,
  alsoReset: string[] = [],
): HTMLSelectElement {
  const control = select(name, chosen && !choices.includes(chosen) ? [chosen, ...choices] : choices, chosen);
  control.id = `choose-${name}`;
  control.addEventListener("change", () => {
    location.hash = changed({
      ...Object.fromEntries(alsoReset.map((other) => [other, null])),
      [name]: control.value,
    });
  });
  return control;
}

/** Runs `act`, and shows why if the daemon refuses. */
export async function attempt(
  act: () => Promise<unknown>,
  alert: Element | null = document.getElementById("alert"),
): Promise<void> {
  if (alert) fill(alert);
  try {
    await act();
  } catch (error) {
    if (alert) fill(alert, (error as Error).message);
  }
}

export function onSubmit(act: (values: FormData) => unknown): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    act(new FormData(event.currentTarget as HTMLFormElement));
  };
}

/** The view's `where` conditions, after any controls of its own. Text with no `=` is part of a host's name. */
export function filterBar(visit: Visit, ...controls: Child[]): HTMLElement {
  const conditions = visit.params.getAll("where");
  const add = (values: FormData): void => {
    const text = String(values.get("where"))
      .trim()
      .replace(/\s*=\s*/, "=");
    if (text)
      location.hash = changed({
        where: [...new Set([...conditions, text.includes("=") ? text : `host.name=*${text}*`])],
      });
  };
  const chips = conditions.map((condition) =>
    h(
      "a",
      {
        class: "chip",
        "aria-label": `Remove the filter ${condition}`,
        href: changed({ where: conditions.filter((other) => other !== condition) }),
      },
      condition,
    ),
  );
  const box = input("where", "", {
    id: "filter",
    type: "search",
    placeholder: "A host's name, or a fact as in gpu.model=*H100*",
  });
  return h(
    "div",
    { class: "filters" },
    controls,
    h("form", { onsubmit: onSubmit(add) }, field("Filter", box, true)),
    chips.length > 0 && h("div", { class: "chips" }, chips),
  );
}

export function dateField(visit: Visit, name: "since" | "until"): HTMLElement {
  const control = input(name, visit.params.get(name)?.slice(0, 10), { id: `date-${name}`, type: "date" });
  control.addEventListener("change", () => {
    // A year that is being typed passes through 0002, 0020 and 0202.
    if (!control.value.startsWith("0")) location.hash = changed({ [name]: control.value });
  });
  return field(name === "since" ? "Since" : "Until", control);
}
