// The list of tickets: its filters, its pages, the current ticket and the selected ones.
import { ask } from "./server.js";

const $ = (id) => document.getElementById(id);
const filters = $("filters");
const rows = () => [...$("list").querySelectorAll("li")];
const numberOf = (row) => Number(row.dataset.ticket);
const rowOf = (number) => rows().find((row) => numberOf(row) === number);

export const place = { current: Number(location.hash.slice(1)) || null, selected: new Set() };
let listing = { html: "", page: 0, pages: 1, total: 0 };
let everything = null; // The selection that was made of all that match, and so is meant to reach beyond the page.
let index = 0; // Where the current ticket stands, or stood before it stopped matching.

function query() {
  const { text, order, ...choices } = Object.fromEntries(new FormData(filters));
  const lists = Object.entries(choices).map(([name, value]) => [name, value ? (name === "states" ? value.split(",") : [value]) : []]);
  // A number names one ticket, whatever state it is in.
  return /^#\d+$/.test(text.trim()) ? { text } : { text: text.toWellFormed(), order, ...Object.fromEntries(lists) };
}

/** Keeps the current ticket where it is on screen, however many come or go above it. */
export async function load({ page = listing.page, holding = place.current } = {}) {
  const earlier = listing.html;
  listing = await ask("list", { query: query(), page, holding });
  if (listing.html !== earlier) {
    const anchor = rowOf(place.current)?.getBoundingClientRect().top;
    const focused = document.activeElement.closest("#list li") && document.activeElement;
    $("list").innerHTML = listing.html;
    const row = rowOf(place.current);
    if (row && anchor !== undefined) $("list").scrollTop += row.getBoundingClientRect().top - anchor;
    if (focused) rowOf(numberOf(focused.closest("li")))?.querySelector(focused.localName).focus({ preventScroll: true });
  }
  draw();
}

export function draw() {
  rows().forEach((row, at) => {
    row.querySelector("input").checked = place.selected.has(numberOf(row));
    row.querySelector("a").ariaCurrent = numberOf(row) === place.current ? "true" : null;
    if (numberOf(row) === place.current) index = at;
  });
  const { page, pages, total } = listing;
  const paging = pages > 1 ? `, page ${page + 1} of ${pages}` : "";
  $("count").textContent = `${total.toLocaleString("en")} ticket${total === 1 ? "" : "s"}${paging}`;
  $("earlier").disabled = page === 0;
  $("later").disabled = page === pages - 1;
  $("all").disabled = !total && !place.selected.size;
  $("all").checked = place.selected.size >= Math.max(total, 1);
  $("all").indeterminate = place.selected.size > 0 && !$("all").checked;
  const changed = [...filters.elements].filter((field) => field.value !== (field.options?.[0].value ?? ""));
  const chosen = String(new URLSearchParams(changed.map((field) => [field.name, field.value])));
  history.replaceState(null, "", `${location.pathname}${chosen && `?${chosen}`}${place.current ? `#${place.current}` : ""}`);
}

function goTo(at) {
  const row = rows().at(Math.min(at, rows().length - 1));
  place.current = row ? numberOf(row) : null;
  draw();
  row?.scrollIntoView({ block: "nearest" });
  if (document.activeElement.closest("#list")) row?.querySelector("a").focus();
}

export async function move(by) {
  const at = rowOf(place.current) || by < 0 ? index + by : index;
  if (at >= 0 && at < rows().length) goTo(at);
  else await turn(by, by < 0 ? -1 : 0);
}

export async function turn(by, at = 0) {
  const page = listing.page + by;
  if (page < 0 || page >= listing.pages) return;
  await load({ page, holding: null });
  goTo(at);
}

/** After an action that took the current ticket off the list, the one that took its place is next. */
export const moveOnIfGone = () => (rowOf(place.current) ? rowOf(place.current).scrollIntoView({ block: "nearest" }) : goTo(index));

export async function refilter() {
  place.selected.clear();
  await load({ page: 0, holding: null });
  goTo(0);
}

export async function selectAll() {
  place.selected = everything = new Set(place.selected.size >= listing.total ? [] : await ask("numbers", query()));
  draw();
}

/** The tickets that were selected one by one, and that the page no longer shows. */
export const outOfSight = () => (place.selected === everything ? [] : [...place.selected].filter((number) => !rowOf(number)));

export function toggle(number) {
  if (!place.selected.size) everything = null;
  if (number && !place.selected.delete(number)) place.selected.add(number);
  draw();
}

export function offerLabels(labels) {
  const choice = filters.elements.labels;
  const offered = [...choice.options].map((option) => option.value);
  for (const label of labels) if (label && !offered.includes(label)) choice.add(new Option(label, label));
}

export function restoreFilters() {
  const given = new URLSearchParams(location.search);
  offerLabels(given.getAll("labels"));
  for (const field of filters.elements) {
    const value = given.get(field.name);
    if (value !== null && (!field.options || [...field.options].some((each) => each.value === value))) field.value = value;
  }
}
