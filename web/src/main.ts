import { address, currentAddress } from "./address.ts";
import { Refusal, setToken, token, Visit } from "./api.ts";
import { type Child, fill, h } from "./dom.ts";
import { card, code, command, empty, field, filterBar, input, onSubmit, title } from "./parts.ts";
import { compareView } from "./views/compare.ts";
import { fleetView } from "./views/fleet.ts";
import { gpuView } from "./views/gpu.ts";
import { historyView } from "./views/history.ts";
import { jobsView } from "./views/jobs.ts";
import { referenceView } from "./views/reference.ts";
import { schedulesView } from "./views/schedules.ts";

const views = new Map<string, { label?: string; show: (visit: Visit) => Promise<Child> }>([
  ["fleet", { label: "Fleet", show: fleetView }],
  ["gpu", { show: gpuView }],
  ["compare", { label: "Compare", show: compareView }],
  ["history", { label: "History", show: historyView }],
  ["jobs", { label: "Jobs", show: jobsView }],
  ["schedules", { label: "Schedules", show: schedulesView }],
  ["api", { label: "API", show: referenceView }],
]);

const themeKey = "gpumem.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const bar = h("header", { class: "bar" });
const alert = h("div", { id: "alert", role: "alert" });
const main = h("main", { tabindex: -1 });
let leaving = new AbortController();
let shownView = "";

function showBar(view: string): void {
  const theme = localStorage.getItem(themeKey) ?? (systemIsDark.matches ? "dark" : "light");
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  const action = (id: string, label: string, act: () => void): HTMLElement =>
    h(
      "button",
      {
        id,
        type: "button",
        class: "quiet",
        onclick: () => {
          act();
          show();
        },
      },
      label,
    );
  const links = [...views].map(
    ([name, { label }]) =>
      label &&
      h(
        "a",
        {
          id: `go-${name}`,
          href: address(name),
          "aria-current": name === (view === "gpu" ? "fleet" : view) && "page",
        },
        label,
      ),
  );
  fill(
    bar,
    h("a", { class: "brand", href: address("fleet") }, h("img", { src: "icon.svg", alt: "" }), "gpumem"),
    h("nav", { "aria-label": "Views" }, links),
    action("theme", other === "dark" ? "Dark theme" : "Light theme", () =>
      localStorage.setItem(themeKey, other),
    ),
    token() && action("sign-out", "Sign out", () => setToken(null)),
  );
}

function signIn(refusal: Refusal): Child {
  const submit = (values: FormData): void => {
    setToken(String(values.get("token")).trim(), values.has("remember"));
    show();
  };
  return h(
    "form",
    { class: "sign-in", onsubmit: onSubmit(submit) },
    title("Sign in"),
    card(
      "This daemon needs a token",
      null,
      token() && h("p", { class: "problem", role: "alert" }, refusal.message),
      field(
        "Token",
        input("token", "", { id: "token", type: "password", required: true, pattern: "\\s*[!-~]+\\s*" }),
      ),
      h(
        "label",
        { class: "check" },
        input("remember", "yes", { type: "checkbox" }),
        "Stay signed in on this browser",
      ),
      h("button", { type: "submit", class: "primary" }, "Sign in"),
      h(
        "p",
        { class: "note" },
        "On the daemon's machine, ",
        code("gpumem token create --scope read"),
        " makes one.",
      ),
    ),
  );
}

function failure(visit: Visit, view: string, error: unknown): Child {
  if (error instanceof Refusal && (error.status === 401 || (error.status === 403 && token())))
    return signIn(error);
  const retry = h("button", { type: "button", onclick: show }, "Try again");
  return [
    title("This view could not be shown"),
    error instanceof Refusal && error.status === 400 && filterBar(visit),
    empty((error as Error).message, [
      retry,
      " ",
      h("a", { class: "button", href: address(view) }, "Start afresh"),
    ]),
  ];
}

async function content(visit: Visit, view: string): Promise<Child> {
  const known = views.get(view);
  if (!known)
    return [
      title("No such view"),
      empty("This address leads nowhere.", h("a", { href: address("fleet") }, "Go to the fleet")),
    ];
  try {
    const shown = await known.show(visit);
    return [shown, h("footer", {}, h("h2", {}, "The same with curl"), [...visit.commands].map(command))];
  } catch (error) {
    return failure(visit, view, error);
  }
}

async function show(): Promise<void> {
  leaving.abort();
  leaving = new AbortController();
  const { view, params } = currentAddress();
  const visit = new Visit(params, leaving.signal, show);
  showBar(view);
  fill(alert);
  main.ariaBusy = "true";
  const shown = await content(visit, view);
  if (visit.signal.aborted) return;
  fill(main, shown);
  main.ariaBusy = "false";
  if (shownView && view !== shownView) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shownView = view;
  document.getElementById("token")?.focus();
}

addEventListener("hashchange", show);
systemIsDark.addEventListener("change", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.getElementById("filter")?.focus();
});
document.body.append(bar, alert, main);
show();
