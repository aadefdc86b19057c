// Everything from the data goes in as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = data.texts.map(plain);
const people = data.people.slice(0, data.sizes.length).map(plain);
const MOST_MATCHES = 8;
let wanted = new Set();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function link(person) {
  const name = data.people[person];
  return person < people.length ? element("button", { onclick: () => show(person) }, name) : name;
}

function fill(id, rows, otherwise) {
  const none = element("span", { className: "muted" }, otherwise);
  byId(id).replaceChildren(...(rows.length ? rows.map((row) => element("li", {}, ...row)) : [none]));
}

function show(person) {
  const segment = data.segments[person];
  const bought = data.bought[person];
  const size = data.sizes[person];
  byId("person").hidden = false;
  byId("who").replaceChildren(
    element("span", { className: `badge s${segment}` }, segment || "–"),
    data.people[person],
    element("span", { className: "muted" }, segment ? `Segment ${segment}` : "No segment"),
  );
  byId("size").textContent =
    `Bought ${counted(size, "product")}` + (size > bought.length ? ` (${bought.length} shown)` : "");
  const product = (text) => element(wanted.has(text) ? "mark" : "span", {}, data.texts[text]);
  const matchesFirst = [...bought].sort((a, b) => wanted.has(b) - wanted.has(a));
  fill("bought", matchesFirst.map((text) => [product(text)]), "Nothing.");
  const offer = ([text, opening, tie]) => [
    data.texts[text],
    element("small", {}, data.texts[opening] + data.texts[tie]),
  ];
  fill("offers", data.offers[person].map(offer), "They have bought everything.");
  const neighbour = ([other, percent, shared]) => [
    link(other),
    element("small", {}, `${percent}% alike, ${counted(shared, "product")} in common`),
  ];
  fill("near", data.near[person].map(neighbour), "Nobody bought any of the same products.");
}

function search() {
  const query = plain(byId("search").value.trim());
  const everyone = [...people.keys()];
  wanted = new Set([...texts.keys()].filter((at) => query && texts[at].includes(query)));
  const found = [
    ...new Set([
      ...everyone.filter((person) => people[person] === query),
      ...everyone.filter((person) => people[person].includes(query)),
      ...everyone.filter((person) => data.bought[person].some((text) => wanted.has(text))),
    ]),
  ];
  const more = found.length - MOST_MATCHES;
  byId("matches").replaceChildren(
    ...found.slice(0, MOST_MATCHES).map(link),
    more > 0 ? `and ${more.toLocaleString("en")} more` : found.length ? "" : "Nobody here matches that.",
  );
  byId("person").hidden = true;
  if (found.length) show(found[0]);
}

byId("search").addEventListener("input", search);
search();
