import { parse } from "yaml";
import { curl, type Visit } from "../api.ts";
import { type Child, groupBy, h } from "../dom.ts";
import { card, code, command, table, title } from "../parts.ts";

interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  allOf?: Schema[];
  oneOf?: Schema[];
}

interface Parameter {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema?: Schema;
  example?: unknown;
}

interface Body {
  description?: string;
  content?: Record<string, { schema?: Schema; example?: object | string }>;
}

interface Operation {
  tags?: string[];
  summary?: string;
  description?: string;
  security?: Record<string, string[]>[];
  parameters?: Parameter[];
  requestBody?: Body;
  responses?: Record<string, Body>;
}

interface Spec {
  info: { version: string; description: string };
  tags: { name: string; description: string }[];
  paths: Record<string, Record<string, Operation> & { parameters?: Parameter[] }>;
}

/** Text in which backquotes mark code. */
function prose(text = ""): Child {
  return text.split("`").map((part, i) => (i % 2 ? code(part) : part));
}

/** A section that is built when it is first opened, since schemas are many and deep. */
function folded(summary: Child, body: () => Child, look = ""): HTMLElement {
  const details = h("details", { class: look }, h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(h("div", {}, body())), { once: true });
  return details;
}

class Reference {
  spec: Spec;

  constructor(spec: Spec) {
    this.spec = spec;
  }

  resolve<Node extends object>(node: Node): Node {
    if (!("$ref" in node)) return node;
    const { $ref, ...beside } = node;
    const target = String($ref)
      .split("/")
      .slice(1)
      .reduce<unknown>((parent, key) => (parent as Record<string, unknown>)[key], this.spec);
    return { ...this.resolve(target as Node), ...beside };
  }

  typeOf(given: Schema = {}): string {
    const schema = this.resolve(given);
    if (schema.enum) return schema.enum.join(" | ");
    if (schema.items) return `list of ${this.typeOf(schema.items)}`;
    if (schema.oneOf) return schema.oneOf.map((one) => this.typeOf(one)).join(" or ");
    return [schema.type ?? (schema.allOf ? "object" : "any")].flat().join(" or ");
  }

  members(given: Schema = {}): [string, Schema][] {
    const schema = this.resolve(given);
    const parts = [
      ...(schema.allOf ?? []),
      ...(schema.oneOf?.slice(0, 1) ?? []),
      ...(schema.items ? [schema.items] : []),
    ];
    return [...parts.flatMap((part) => this.members(part)), ...Object.entries(schema.properties ?? {})];
  }

  fields(schema?: Schema): Child {
    const row = ([name, member]: [string, Schema]): Child[] => {
      const { description, default: usual } = this.resolve(member);
      const nested = this.members(member).length > 0 && folded("Fields", () => this.fields(member));
      return [
        code(name),
        h("small", {}, this.typeOf(member)),
        [prose(description), usual !== undefined && [" Default: ", code(JSON.stringify(usual))], nested],
      ];
    };
    const members = this.members(schema);
    return members.length > 0 && table(["Field", "Type", "Meaning"], members.map(row));
  }

  body(heading: string, given: Body): Child {
    const { description, content = {} } = this.resolve(given);
    return [
      h("h3", {}, heading, " ", h("small", {}, prose(description))),
      this.fields(Object.values(content)[0]?.schema),
    ];
  }

  example(method: string, path: string, operation: Operation, parameters: Parameter[]): HTMLElement {
    const needed = parameters
      .filter((one) => one.in === "query" && one.required)
      .map((one) => `${one.name}=${one.example ?? one.name.toUpperCase()}`);
    const target =
      path.slice(1).replace(/\{(\w+)\}/, (_whole, name: string) => name.toUpperCase()) +
      (needed.length > 0 ? `?${needed.join("&")}` : "");
    const content = operation.requestBody && this.resolve(operation.requestBody).content;
    const sample = content?.["application/json"]?.example;
    return command(
      typeof sample === "object"
        ? curl(method, target, sample)
        : curl(method, target) + (content ? " --data-binary @FILE" : ""),
    );
  }

  operation(method: string, path: string, operation: Operation): Child {
    const parameters = [...(this.spec.paths[path]?.parameters ?? []), ...(operation.parameters ?? [])].map(
      (one) => this.resolve(one),
    );
    const scopes = operation.security?.flatMap((choice) => Object.values(choice).flat()) ?? [];
    const replies = Object.entries(operation.responses ?? {}).filter(([status]) => status !== "default");
    return [
      h("p", {}, prose(operation.description)),
      h("p", { class: "note" }, scopes.length > 0 ? `Token scopes: ${scopes.join(", ")}` : "Needs no token."),
      this.example(method, path, operation, parameters),
      parameters.length > 0 &&
        table(
          ["Parameter", "Type", "Meaning"],
          parameters.map((one) => [
            [code(one.name), one.required && h("small", {}, " required")],
            h("small", {}, this.typeOf(one.schema)),
            prose(one.description),
          ]),
        ),
      operation.requestBody && this.body("Body", operation.requestBody),
      replies.map(([status, reply]) => this.body(`Reply ${status}`, reply)),
    ];
  }

  cards(): Child {
    const operations = Object.entries(this.spec.paths).flatMap(([path, item]) =>
      Object.entries(item)
        .filter(([key]) => key !== "parameters")
        .map(([method, operation]) => ({
          method: method.toUpperCase(),
          path,
          operation: operation as Operation,
        })),
    );
    const tagged = groupBy(operations, ({ operation }) => operation.tags?.[0] ?? "");
    return this.spec.tags.map(
      ({ name, description }) =>
        tagged.has(name) &&
        card(
          name,
          description,
          tagged
            .get(name)
            ?.map(({ method, path, operation }) =>
              folded(
                [h("b", {}, method), code(path), h("span", {}, operation.summary)],
                () => this.operation(method, path, operation),
                "operation",
              ),
            ),
        ),
    );
  }
}

export async function referenceView(visit: Visit): Promise<Child> {
  const spec: Spec = parse(await (await visit.read("openapi.yaml")).text());
  return [
    title("API", [
      "Version ",
      spec.info.version,
      ". The dashboard uses nothing else, and includes ",
      h("a", { href: "licenses.txt" }, "uPlot and yaml"),
      ".",
    ]),
    card(
      "In general",
      null,
      spec.info.description.split("\n\n").map((paragraph) => h("p", {}, prose(paragraph))),
    ),
    new Reference(spec).cards(),
  ];
}
