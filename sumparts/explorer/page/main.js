// Joins the parts. The page's whole state is the query and the ticked list.

class Explorer {
  constructor(data) {
    const index = new KeyIndex(data);
    Object.assign(this, { data, index, text: "", list: new Set() });
    this.reader = new QueryReader(data, index);
    this.answers = new Answers(data, index);
    this.map = new MapView(data, (row) => this.ask(data.keys[row]));
    this.search = new SearchBox(data, index, (text) => this.ask(text));
    this.panels = new Panels(data, index, this.list, {
      ask: (text) => this.ask(text),
      tick: (rows, isTicked) => this.tick(rows, isTicked),
      mark: (row) => this.map.light({ marked: row }),
      showRegion: (region) => this.map.showRegion(region),
    });
    byId("home").onclick = () => this.ask("");
    addEventListener("hashchange", () => {
      // Going back changes the query, and must not undo the ticks that were made since.
      const { text, kept, isRevisit } = readAddress();
      this.open({ text, kept: isRevisit ? [] : kept });
    });
    this.open(readAddress());
  }

  open({ text, kept }) {
    const rows = kept.map((key) => this.index.byKey.get(key));
    this.show(text);
    this.tick(rows.filter((row) => row < this.data.mapped), true);
  }

  remember(newStep) {
    const kept = [...this.list].map((row) => this.data.keys[row]);
    if (newStep || location.hash || kept.length) writeAddress({ text: this.text, kept }, newStep);
  }

  ask(text) {
    const isNew = text !== this.text;
    this.show(text);
    this.remember(isNew);
  }

  show(text) {
    this.text = text;
    this.search.show(text);
    const query = text && this.reader.read(text);
    const answer = query && this.answers.to(query.parts);
    const asked = answer ? answer.asked.filter((row) => row < this.data.mapped) : [];
    const neighbours = answer ? answer.neighbours.map(({ row }) => row) : [];
    this.map.light({ asked, neighbours, marked: null });
    if (answer) {
      this.panels.showAnswer(query, answer);
      this.map.showRows(asked.length === 1 ? asked : [], neighbours);
    } else if (query) {
      this.panels.showNoAnswer(query);
    } else {
      this.panels.showOverview();
      this.map.camera.flyTo(WHOLE_MAP);
    }
  }

  tick(rows, isTicked) {
    for (const row of rows) this.list[isTicked ? "add" : "delete"](row);
    this.panels.showList(this.list.size ? this.answers.suggestions(this.list) : []);
    this.map.light({ ticked: [...this.list] });
    this.remember(false);
  }
}

if (nameOfFile()) document.title = byId("home").textContent = nameOfFile();
try {
  new Explorer(await loadData());
} catch (error) {
  const advice = "The page could not be opened. The file may be damaged, or the browser too old.";
  byId("answer").replaceChildren(notice(advice), hint(String(error)));
  throw error;
}
