// The search box, which completes the last part of what is typed.

const COMPLETIONS = 8;

class SearchBox {
  constructor(data, index, onAsk) {
    Object.assign(this, { data, index, onAsk, input: byId("query"), options: [], chosen: -1 });
    this.input.disabled = false;
    this.input.oninput = () => this.offer(this.completionsOf(this.input.value));
    this.input.onblur = () => this.offer([]);
    this.input.onkeydown = (event) => this.press(event);
    byId("search").onsubmit = (event) => event.preventDefault();
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.input) return;
      event.preventDefault();
      this.input.focus();
      this.input.select();
    });
  }

  show(text) {
    this.input.value = text;
    this.offer([]);
  }

  /** Of the whole text if it has any, or else of what follows the last sign, or the last space. */
  completionsOf(text) {
    const afterSign = /^.*\s[-+−]\s*/.exec(text)?.[0];
    const afterSpace = /^.*\s/.exec(text)?.[0];
    for (const before of new Set(["", afterSign ?? "", afterSpace ?? ""])) {
      const rows = this.index.complete(text.slice(before.length), COMPLETIONS);
      if (rows.length) return rows.map((row) => ({ row, text: before + this.data.keys[row] }));
    }
    return [];
  }

  offer(options) {
    this.options = options;
    const items = options.map(({ row, text }, place) => {
      // Not onclick, before which the box would lose the focus and close the list.
      const onmousedown = (event) => {
        event.preventDefault();
        this.onAsk(text);
      };
      const properties = { id: `completion-${place}`, role: "option", onmousedown };
      return element("li", properties, isolated(titleOf(this.data, row)), countOf(this.data, row));
    });
    byId("completions").replaceChildren(...items);
    byId("completions").hidden = !items.length;
    this.input.ariaExpanded = items.length > 0;
    this.choose(-1);
  }

  choose(place) {
    this.chosen = place;
    [...byId("completions").children].forEach((item, at) => (item.ariaSelected = at === place));
    if (place < 0) this.input.removeAttribute("aria-activedescendant");
    else this.input.setAttribute("aria-activedescendant", `completion-${place}`);
  }

  press(event) {
    if (event.isComposing) return; // these keys then belong to the input method
    const text = this.options[this.chosen]?.text ?? this.input.value.trim();
    const last = this.options.length - 1;
    if (event.key === "ArrowDown") this.choose(this.chosen < last ? this.chosen + 1 : -1);
    else if (event.key === "ArrowUp") this.choose(this.chosen < 0 ? last : this.chosen - 1);
    else if (event.key === "Escape") this.offer([]);
    else if (event.key === "Enter") this.onAsk(text);
    else return;
    event.preventDefault();
  }
}
