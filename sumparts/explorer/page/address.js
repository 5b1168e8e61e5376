// The address's fragment, which holds the query and the list: #q=king&keep=queen&keep=prince.

const WRITTEN_HERE = "written by the page";

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const isRevisit = history.state === WRITTEN_HERE;
  return { text: fields.get("q") ?? "", kept: fields.getAll("keep"), isRevisit };
}

/** A `newStep` is one that the browser's Back button undoes. */
function writeAddress({ text, kept }, newStep) {
  if (location.protocol === "about:") return; // in a notebook, the page has no address of its own
  const fields = [...(text ? [["q", text]] : []), ...kept.map((key) => ["keep", key])];
  const fragment = `#${new URLSearchParams(fields)}`;
  history[newStep ? "pushState" : "replaceState"](WRITTEN_HERE, "", fragment);
}

/** The page is named for its file, so it needs to store no name. */
function nameOfFile() {
  const name = /([^/]+)\.html?$/i.exec(location.pathname)?.[1];
  try {
    return name && decodeURIComponent(name);
  } catch {
    return name; // it has a percent sign of its own
  }
}
