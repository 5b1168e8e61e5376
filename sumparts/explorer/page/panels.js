// The text beside the map: the overview, an answer, and the ticked list.

const WORDING = {
  words: {
    prompt: "A word, a phrase, or a sum",
    contexts: "Often near",
    shared: "both near",
    absent: "is not among this page’s words",
  },
  items: {
    prompt: "An item, or a sum of items",
    contexts: "Often with",
    shared: "both go with",
    absent: "is not among this page’s items",
  },
  documents: {
    prompt: "Some words, or a document’s tag",
    contexts: "Nearest words",
    shared: "both close to",
    absent: "is not among this page’s tags and words",
  },
};
const CONTEXTS_SHOWN = 8;

const hint = (...children) => element("p", { className: "hint" }, ...children);
const notice = (...children) => element("p", { className: "notice" }, ...children);
const chips = (...children) => element("div", { className: "chips" }, ...children);

function summaryOf({ kind, mapped, total, isTerm, counts }) {
  const things = isTerm.includes(1) ? "words and terms" : kind;
  if (mapped === total) return `${formatted(total)} ${things}`;
  const whole = `of the model’s ${formatted(total)} ${things}`;
  if (counts) return `The ${formatted(mapped)} most frequent ${whole}`;
  return `${kind === "documents" ? "A sample of" : "The first"} ${formatted(mapped)} ${whole}`;
}

class Panels {
  /** `actions` are ask(text), tick(rows, isTicked), mark(row) and showRegion(region). */
  constructor(data, index, list, actions) {
    Object.assign(this, { data, index, list, actions, wording: WORDING[data.kind] });
    byId("summary").textContent = summaryOf(data);
    byId("query").placeholder = this.wording.prompt;
  }

  keys(rows) {
    return joined(rows.map((row) => isolated(this.data.keys[row])), ", ");
  }

  chip(text, isStrong = false) {
    return button(isStrong ? "chip strong" : "chip", () => this.actions.ask(text), isolated(text));
  }

  checkbox(row) {
    const box = element("input", { type: "checkbox", checked: this.list.has(row), value: row });
    box.ariaLabel = `Keep ${this.data.keys[row]} in the list`;
    box.onchange = () => this.actions.tick([row], box.checked);
    return box;
  }

  snippet(row) {
    const text = this.data.texts?.[row];
    return text && element("p", { className: "snippet", dir: "auto" }, printable(text));
  }

  row({ row, cosine, reasons }, isBrief = false) {
    const { data, actions } = this;
    const name = isolated(isBrief ? shortened(titleOf(data, row)) : data.keys[row]);
    const figure = element("span", { className: "cosine" }, cosine?.toFixed(2));
    const [mark, unmark] = [() => actions.mark(row), () => actions.mark(null)];
    const item = element(
      "li",
      { className: "row", onmouseenter: mark, onmouseleave: unmark },
      this.checkbox(row),
      button("key", () => actions.ask(data.keys[row]), name),
      countOf(data, row),
      cosine !== undefined && withVariable(figure, "--share", `${100 * Math.max(0, cosine)}%`),
      !isBrief && this.snippet(row),
      reasons?.length &&
        element("p", { className: "why" }, `${this.wording.shared} `, this.keys(reasons)),
    );
    item.addEventListener("focusin", mark);
    item.addEventListener("focusout", unmark);
    return item;
  }

  /** A button that is replaced would take the keyboard's focus with it. */
  fillAnswer(status, ...children) {
    const panel = byId("answer");
    const hadFocus = panel.contains(document.activeElement);
    const content = element("div", {}, ...children);
    panel.replaceChildren(content);
    const heading = Object.assign(panel.querySelector("h2, h3, p"), { tabIndex: -1 });
    if (hadFocus) heading.focus({ preventScroll: true });
    panel.scrollTop = byId("panels").scrollTop = 0;
    byId("status").textContent = status;
  }

  showOverview() {
    const regionRow = (region) => {
      const swatch = element("span", { className: "swatch" });
      const parts = [
        withVariable(swatch, "--hue", hueOf(this.data, region.colour)),
        element("span", {}, this.keys(region.name)),
        element("span", { className: "count" }, formatted(region.size)),
      ];
      return element("li", {}, button("region", () => this.actions.showRegion(region), parts));
    };
    const regions = this.data.regions[0].toSorted((first, second) => second.size - first.size);
    this.fillAnswer(
      "",
      hint("Similar things lie close together. Choose one to see its neighbours, or try these:"),
      chips(this.data.examples.map((text) => this.chip(text))),
      element("h3", {}, "Regions"),
      element("ul", {}, regions.map(regionRow)),
    );
  }

  notices({ corrected, unknown, parts }) {
    const quoted = (text) => ["“", isolated(text), "”"];
    const absent = ` ${this.wording.absent}${parts.length ? ", so it is left out" : ""}.`;
    return [
      ...corrected.map(({ typed, row }) =>
        notice(quoted(typed), " is read as ", quoted(this.data.keys[row]), "."),
      ),
      ...unknown.map((text) => notice(quoted(text), absent)),
    ];
  }

  showNoAnswer(query) {
    const near = this.index.complete(query.unknown[0] ?? "", COMPLETIONS);
    this.fillAnswer(
      "Nothing was found.",
      this.notices(query),
      !query.unknown.length && notice("That adds up to nothing, so it has no neighbours."),
      near.length && element("h3", {}, "Did you mean"),
      chips(near.map((row) => this.chip(this.data.keys[row]))),
    );
  }

  showAnswer(query, answer) {
    const { asked, neighbours, readBack } = answer;
    const title = query.parts.flatMap(({ sign, rows }, place) => [
      (place || sign < 0) && element("span", { className: "sign" }, sign < 0 ? " − " : " + "),
      isolated(rows.map((row) => this.data.keys[row]).join(" ")),
    ]);
    const key = asked.length === 1 && asked[0] < this.data.mapped ? asked[0] : null;
    const tickBox = key !== null && element("label", {}, this.checkbox(key), "Keep");
    const columns = element("span", {}, this.data.counts ? "count cosine" : "cosine");
    this.fillAnswer(
      `${neighbours.length} neighbours.`,
      this.notices(query),
      element("div", { className: "heading" }, element("h2", {}, title), tickBox),
      key !== null && this.about(key, answer.contexts),
      readBack.length && this.readBack(answer),
      element("h3", { className: "columns" }, "Neighbours", columns),
      element("ol", { id: "neighbours" }, neighbours.map((neighbour) => this.row(neighbour))),
      !this.list.size && hint("Tick neighbours to build a list."),
    );
  }

  about(row, contexts) {
    const count = this.data.counts?.[row];
    const shown = this.keys(contexts.slice(0, CONTEXTS_SHOWN));
    return [
      this.snippet(row),
      hint(
        count > 0 && `Seen ${count === 1 ? "once" : `${formatted(count)} times`}. `,
        shown.length && [`${this.wording.contexts}: `, ...shown],
      ),
    ];
  }

  readBack({ added, readBack }) {
    const own = new Set(added.filter((row) => !this.data.isTerm[row]));
    const found = readBack.filter((row) => own.has(row)).length;
    return element(
      "section",
      { id: "read-back" },
      element("h3", {}, "Read back from the sum"),
      chips(readBack.map((row) => this.chip(this.data.keys[row], own.has(row)))),
      own.size && hint(`Its vector alone gives back ${found} of the ${own.size} that you added.`),
    );
  }

  showList(suggestions) {
    const panel = byId("list");
    const rows = [...this.list];
    for (const box of byId("answer").querySelectorAll("input")) {
      box.checked = this.list.has(Number(box.value));
    }
    // The focus stays at the same place in its part, so that Space ticks one after another.
    const part = panel.contains(document.activeElement) && document.activeElement.closest("ol");
    const place = part && [...part.children].indexOf(document.activeElement.closest("li"));
    const askToClear = ({ currentTarget }) => {
      currentTarget.textContent = "Clear all?";
      currentTarget.onclick = () => this.actions.tick(rows, false);
    };
    panel.hidden = !rows.length;
    panel.replaceChildren(
      element("h2", {}, `Your list of ${formatted(rows.length)}`),
      chips(
        button("chip strong", () => downloadCsv(this.data, rows), "Download CSV"),
        button("chip", askToClear, "Clear"),
      ),
      element("ol", { id: "ticked" }, rows.map((row) => this.row({ row }, true))),
      element("h3", {}, "Suggestions"),
      element("ol", { id: "suggestions" }, suggestions.map((one) => this.row(one, true))),
    );
    const boxes = part ? byId(part.id).querySelectorAll("input") : [];
    boxes[Math.min(place, boxes.length - 1)]?.focus();
  }
}
