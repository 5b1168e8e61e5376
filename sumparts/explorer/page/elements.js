// Building the page's elements. Users' text enters only as text nodes, so it is never markup.

const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const WHOLE_NUMBERS = new Intl.NumberFormat("en");

const byId = (id) => document.getElementById(id);
const formatted = (number) => WHOLE_NUMBERS.format(number);

/** Children that are null, false or undefined are left out. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** Control characters are spelt out, so that they neither hide nor turn other text around. */
function printable(text) {
  const spelt = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const shown = text.replace(UNPRINTABLE, spelt);
  return shown.trim() ? shown : `“${shown}”`;
}

/** Text that keeps its own direction of writing. */
function isolated(text) {
  return element("bdi", {}, printable(text));
}

function joined(nodes, separator) {
  return nodes.flatMap((node, place) => (place ? [separator, node] : [node]));
}

function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

function withVariable(node, name, value) {
  node.style.setProperty(name, value);
  return node;
}

/** A key, or for a document its tag and the start of its text. */
function titleOf(data, row) {
  return data.texts?.[row] ? `${data.keys[row]}: ${data.texts[row]}` : data.keys[row];
}

function countOf(data, row) {
  const count = data.counts?.[row];
  return element("span", { className: "count" }, count > 0 && formatted(count));
}
